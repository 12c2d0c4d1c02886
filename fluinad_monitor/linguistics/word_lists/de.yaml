negators: nicht kein keine keinen keinem keiner keines keins keinerlei keineswegs keinesfalls nie niemals niemand* nichts nirgend* weder
weak_negators: >-
  ohne außer kaum selten wenig* nur erst statt anstatt fehl* mangel* verweiger* ablehn* abgelehnt
  vermeid* verhinder* verbot* untersagt scheiter* gescheitert falsch* nein noch frei null gegen
negative_prefixes: un in il ir miss nicht
negative_suffixes: los lose losen loser loses frei freie freien
not_negation: noch_nicht wenn_nicht nichts_als nichts_anderes_als nicht_nur nicht_wahr oder_nicht nicht_zuletzt
opposites: mit/ohne
nouns_are_capitalised: yes
vague_numbers: halb* hälfte viertel dutzend* beide* paar doppel* zweimal dreimal mittag* mitternacht jahrzehnt* jahrhundert* hunderte* tausende* anderthalb eineinhalb
number_joiners: und
decimal_point: komma
minus: minus
clock: {either: uhr}
units: {day: tagen, month: monaten, year: jahren, meter: metern, kilometer: kilometern}
size_beside_english: 1.2
