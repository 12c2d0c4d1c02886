negators: niet geen nooit niemand niets niks nergens noch geenszins
weak_negators: zonder behalve tenzij nauwelijks amper zelden weinig slechts alleen pas nee ontbr* gebrek weiger* vermijd* voorkom* verbod* mislukt* fout* tegen
negative_prefixes: on in il ir niet
negative_suffixes: loos loze vrij vrije
not_negation: nog_niet niet_alleen of_niet al_dan_niet
opposites: met/zonder
vague_numbers: half halve helft kwart* dozijn* beide* paar dubbel* anderhalf anderhalve middernacht decenni* eeuw* honderden duizenden
number_joiners: en
decimal_point: komma
minus_or_less: min
ambiguous_months: zo
size_beside_english: 1.15
