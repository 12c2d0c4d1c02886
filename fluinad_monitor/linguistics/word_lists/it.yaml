negators: non niente nulla nessun* neanche nemmeno neppure né
weak_negators: no mai senza tranne eccetto meno mal male lontano ignor* fall* appena poco poca pochi poche solo manc* rifiut* neg* evit* imped* viet* priv* assen* fals* contro
adjective_endings: abile abili ibile ibili
negative_prefixes: in im il ir dis s
not_negation: non_ancora se_non non_solo non_soltanto non_appena
opposites: con/senza
one_negation_a_clause: yes
vague_numbers: mezz* metà quarto dozzin* decin* entramb* paio coppia doppi* tripl* decenni* secol* migliaia centinaia
number_joiners: e
decimal_point: virgola
minus_or_less: meno
clock: {am: del_mattino di_mattina, pm: del_pomeriggio di_sera}
units: {percent: per_cento}
size_beside_english: 1.15
