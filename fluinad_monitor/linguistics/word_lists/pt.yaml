negators: não nunca jamais nada ninguém nenhum* nem tampouco
weak_negators: sem salvo exceto menos longe ignor* falh* fracass* deix*_de desprovid* apenas mal pouc* só somente falt* recus* neg* evit* imped* proib* proíb* ausen* ausên* fals* contra
adjective_endings: ável áveis ível íveis
negative_prefixes: in im i ir des
not_negation: ainda_não não_passa_de não_tão se_não dúvida_nenhuma não_só não_apenas não_somente não_obstante ou_não
opposites: com/sem
one_negation_a_clause: yes
vague_numbers: meio meia metade quarto dúzia* dezena* ambos ambas par dobro triplo década* século* milhares centenas quinzena
number_joiners: e
decimal_point: vírgula
minus_or_less: menos
ambiguous_months: mar ter
clock: {am: da_manhã, pm: da_tarde da_noite}
size_beside_english: 1.1
