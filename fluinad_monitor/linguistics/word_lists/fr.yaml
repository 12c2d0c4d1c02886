negators: pas jamais rien aucun aucune aucuns aucunes nullement
weak_negators: >-
  non ni sans personne nul nulle guère moins uniquement loin reste* mal exclu* oppos* perd* sauf peu rarement à_peine seul* manqu* refus* évit*
  ne n' empêch* interdi* échou* absen* cess* ignor* faux fausse contre
first_halves: ne n'
adjective_endings: able ables ible ibles
negative_prefixes: in im il ir dé dés mal non
not_negation: pas_encore toujours_pas pas_mal pas_aussi pas_si pas_moins pas_que non_pas et_pas mais_pas pas_seulement pas_uniquement ou_pas un_pas le_pas premier_pas premiers_pas n'est-ce_pas à_jamais
opposites: avec/sans
one_negation_a_clause: yes
vague_numbers: demi* moitié quart* *aine *aines double* triple* paire* midi minuit décennie* siècle* millier*
number_joiners: et
decimal_point: virgule
minus_or_less: moins
clock: {am: heures_du_matin, pm: heures_du_soir heures_de_l'après-midi}
units: {percent: pour_cent}
size_beside_english: 1.2
