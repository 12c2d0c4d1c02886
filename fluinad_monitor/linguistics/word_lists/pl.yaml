negators: nie nigdy nikt nikogo nikomu nic niczego niczym nigdzie żaden żadn*
weak_negators: ani bez oprócz poza ledwie rzadko mało tylko jedynie dopiero brak* odm* unik* zakaz* zabron* przeciw*
negative_prefixes: nie bez
not_negation: jeszcze_nie nie_tylko czy_nie
opposites: z/bez
one_negation_a_clause: yes
vague_numbers: pół* połow* ćwierć kwadrans* tuzin* oba obie obu oboje par* dwukrotn* trzykrotn* dwoje troje dekad* wiek* setki dob* pierwsz* drug* trzec* czwart* piąt* szóst* siódm* ósm* dziewiąt* dziesiąt*
decimal_point: przecinek
minus: minus
clock: {am: rano, pm: wieczorem po_południu}
size_beside_english: 1.15
