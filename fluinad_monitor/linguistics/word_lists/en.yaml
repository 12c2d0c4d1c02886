# Words are separated by spaces. An underscore joins a phrase, and * stands for any ending.
negators: not no never none nobody nothing nowhere neither nor cannot no_one noone *n't
# Ways to say no that a good translation may use in the place of a negator.
weak_negators: >-
  without unless except instead rather hardly barely scarcely rarely seldom few little less fewer
  only until fail* lack* refus* reject* deny denie* avoid* prevent* stop* ceas* absen* miss missed
  missing free zero against forbid* prohibit* ban banned bans doubt* wrong false ignor* declin*
  exclud* yet far_from out_of empty off
negative_prefixes: un in im il ir dis non
adjective_endings: able ible
negative_suffixes: less
# Phrases that hold a negator and deny nothing.
not_negation: >-
  not_only not_just no_matter or_not no_doubt if_not nothing_but none_other no_sooner
  last_but_not_least
# Pairs of which one is the other denied.
opposites: with/without
vague_numbers: >-
  half quarter* dozen* both couple pair* twice double* triple* thrice noon midday midnight decade*
  centur* fortnight* hundreds thousands millions billions tens teens twenties thirties forties fifties
  sixties seventies eighties nineties twin* ii iii iv
number_joiners: and
decimal_point: point
minus: minus
minus_or_less: negative
ambiguous_months: may march mar
not_units: in won real top
clock: {am: am a.m in_the_morning, pm: pm p.m in_the_afternoon in_the_evening, either: o'clock}
scales: {1e6: mn mln, 1e9: bn}
units:
  percent: per_cent pct
  celsius: celsius centigrade c
  fahrenheit: fahrenheit f
  microgram: mcg
  meter: metre metres
  kilometer: kilometre kilometres
  centimeter: centimetre centimetres
  millimeter: millimetre millimetres
  liter: litre litres
  milliliter: millilitre millilitres
  kilogram: kilo kilos
  pound: lbs
size_beside_english: 1
