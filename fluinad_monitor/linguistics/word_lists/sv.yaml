negators: inte ej icke ingen inget inga ingenting ingenstans aldrig varken
weak_negators: utan utom nej knappt knappast sällan få bara endast sakna* brist* vägra* undvik* hindra* förbjud* misslyck* fel mot
negative_prefixes: o in il ir miss
negative_suffixes: lös löst lösa fri fritt fria
not_negation: ännu_inte inte_bara eller_inte inte_minst
opposites: med/utan
vague_numbers: halv* hälft* kvart dussin* båda bägge par dubbel* midnatt decenni* århundrade* hundratals tusentals
decimal_point: komma
minus: minus
size_beside_english: 1
