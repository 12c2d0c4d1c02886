negators: no nunca jamás nada nadie ningún ninguno ninguna tampoco ni
weak_negators: sin salvo excepto apenas poco* poca* solo sólo falt* carec* rechaz* neg* evit* impid* imped* prohib* prohíb* ausen* fals* contra
negative_prefixes: in im i ir des dis
not_negation: no_solo no_sólo no_solamente no_obstante o_no
opposites: con/sin
one_negation_a_clause: yes
vague_numbers: medio media mitad cuarto docena* decena* ambos ambas par doble triple mediodía medianoche década* siglo* miles cientos quincena
number_joiners: y
decimal_point: coma
minus: menos
ambiguous_months: mar
clock: {am: de_la_mañana, pm: de_la_tarde de_la_noche}
