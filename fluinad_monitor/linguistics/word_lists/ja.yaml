# Without spaces, these are found anywhere in the text.
negators: ない ません なかっ なく なけれ
weak_negators: ず ぬ 不 無 未 非 否 禁 欠 拒 避 だめ ダメ 駄目 なし にくい 難 だけ のみ な。 な!
not_negation: >-
  なければならない なければなりません なければいけない なければいけません なくてはならない なくてはいけない
  なくてはなりません なくてはいけません ないといけません
  ないと。 ないと! ないとね ないとな ないとだめ ないとダメ なくちゃ
  ないといけない かもしれない かもしれません すみません だけでなく だけではなく に違いない 少ない 少なく
  少なかっ 危ない ませんか ないですか じゃないか ではないか 間もなく まもなく
one_negation_a_clause: yes
vague_numbers: 半 両 倍 ダース 世紀 正午 数 ひと ふた
minus: マイナス
clock: {either: 時}
scales: {1e4: 万, 1e8: 億, 1e12: 兆}
units: {kilogram: キロ, kilometer: キロ}
money: {dollar: ドル, pound: ポンド, yen: 円, yuan: 元}
size_beside_english: 0.95
