negators: não nunca jamais nada ninguém nenhum* nem tampouco
weak_negators: sem salvo exceto apenas mal pouc* só somente falt* recus* neg* evit* imped* proib* proíb* ausen* ausên* fals* contra
negative_prefixes: in im i ir des
not_negation: não_só não_apenas não_somente não_obstante ou_não
opposites: com/sem
one_negation_a_clause: yes
vague_numbers: meio meia metade quarto dúzia* dezena* ambos ambas par dobro triplo década* século* milhares centenas quinzena
number_joiners: e
decimal_point: vírgula
minus: menos
ambiguous_months: mar ter
clock: {am: da_manhã, pm: da_tarde da_noite}
