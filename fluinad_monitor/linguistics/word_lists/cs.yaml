# A verb is denied by its prefix, so most of the work is done by `negative_prefixes`.
negators: ne není nejsou nejsem nebyl* nebud* nemá nemám* nemají neměl* nemůž* nemoh* nesmí* nelze nikdy nikdo nikoho nikomu nic ničeho nikde nikam žádn* nikoli*
weak_negators: ani bez kromě sotva zřídka málo jen pouze chyb* odmít* zakáz* zákaz* proti
negative_prefixes: ne bez
prefix_denies_verbs: yes
not_negation: nebo_ne
opposites: s/bez
one_negation_a_clause: yes
vague_numbers: půl* polovin* čtvrt* tucet oba obě obou pár dvakrát třikrát dvojic* desetilet* stolet* stovk* prvn* druh* třet* pát* šest* sedm* osm* devát* desát* dvou dvěma tří třech čtyř* pěti
minus: minus
clock: {am: ráno, pm: večer odpoledne}
size_beside_english: 1
