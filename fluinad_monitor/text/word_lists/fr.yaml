negators: pas jamais rien aucun aucune aucuns aucunes nullement
weak_negators: >-
  ne n' non ni sans personne nul nulle guère plus sauf peu rarement à_peine seul* manqu* refus* évit*
  empêch* interdi* échou* absen* cess* ignor* faux fausse contre
negative_prefixes: in im il ir dé dés mal non
not_negation: pas_seulement pas_uniquement ou_pas un_pas le_pas premier_pas premiers_pas n'est-ce_pas à_jamais
opposites: avec/sans
one_negation_a_clause: yes
vague_numbers: demi* moitié quart* *aine *aines double* triple* paire* midi minuit décennie* siècle* milliers
number_joiners: et
decimal_point: virgule
minus: moins
clock: {am: heures_du_matin, pm: heures_du_soir heures_de_l'après-midi}
units: {percent: pour_cent}
