negators: no nunca jamás nada nadie ningún ninguno ninguna tampoco ni
weak_negators: sin salvo excepto menos mal lejos pendiente* ignor* fall* fracas* dej*_de apenas poco* poca* solo sólo falt* carec* rechaz* neg* evit* impid* imped* prohib* prohíb* ausen* fals* contra
adjective_endings: able ables ible ibles
negative_prefixes: in im i ir des dis
not_negation: aún_no todavía_no más_que_nada no_es_más_que no_tan si_no no_solo no_sólo no_solamente no_obstante o_no
opposites: con/sin
one_negation_a_clause: yes
vague_numbers: medio media mitad cuarto docena* decena* ambos ambas par doble triple mediodía medianoche década* siglo* miles cientos quincena
number_joiners: y
decimal_point: coma
minus_or_less: menos
ambiguous_months: mar
both_decimal_marks: yes
clock: {pm: de_la_noche}
size_beside_english: 1.15
