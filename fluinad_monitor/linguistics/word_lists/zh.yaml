# Without spaces, these are found anywhere in the text.
negators: 不 没 沒 未 无法 無法 勿 并非 並非
weak_negators: 无 無 非 别 別 否 莫 禁 缺 拒 免 难 難 少 只 仅 僅 才 停 失 防
not_negation: >-
  不过 不過 不仅 不僅 不但 不只 不管 不论 不論 不同 不断 不斷 不错 不錯 不久 不少 不然 不得不 对不起 對不起
  差不多 了不起 是不是 有没有 有沒有 要不要 能不能 会不会 會不會 好不好 未来 未來 不好意思 淹没 沉没 不可思议
  不知何 不知不觉 不及 不已 不禁 不愧 不幸 不安 不满 不良 不足 不料 不如 不妨 不止 不停 未遂 未婚 未成年 前所未有
one_negation_a_clause: yes
vague_numbers: 半 双 雙 俩 倆 打 倍 世纪 世紀 中午 午夜 几 幾
minus: 负 負 零下
clock: {either: 点 點 时 時}
scales: {1e4: 万 萬, 1e8: 亿 億}
money: {yuan: 元 块 塊, dollar: 美金}
units: {kilogram: 公斤, hour: 小時 个小时, minute: 分鐘}
size_beside_english: 0.95
