import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from fluinad_monitor.text.pipeline import Pipeline, lacks_spaces, normalize

tokens = Pipeline("13a")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("hel@@ lo", "hello"),
        ("hel@@", "hel"),
        ("hel@@ ", "hel"),
        ("▁hel lo ▁world", "hello world"),
        ("▁caf <0xC3> <0xA9>", "café"),
        ("<s> Hello, World! </s>", "hello , world !"),
        ("a <unk> b<unk>.", "a <unk> b <unk> ."),
        ("null\x00byte", "null byte"),
    ],
)
def test_tokens(line, expected):
    assert tokens(line) == expected.split()


@pytest.mark.parametrize(
    "forms",
    [
        ("didn't", "did n't", "didn &apos;t", "didn ' t", "didn’t", "DIDN'T"),
        ("I can't", "i ca n't"),
        ("the dog's bone", "the dog 's bone", "the dog &apos;s bone"),
        ("the dogs' bones", "the dogs ' bones"),
        ("l'homme", "l&apos; homme"),
        ("(yes)", "-lrb- yes -rrb-", "-LRB- yes -RRB-"),
        ('"well-known"', "&quot; well @-@ known &quot;", "`` well-known ''", "“well-known”"),
        ("café au lait", unicodedata.normalize("NFD", "café\u00a0au\u2028lait  ")),
    ],
)
def test_tokenised_and_raw_text_meet(forms):
    assert len({tuple(tokens(form)) for form in forms}) == 1


@given(st.text("ab1 2.,-&;'\"(é$", max_size=30))
def test_tokenising_word_by_word_equals_sacrebleu_on_the_line(line):
    assert tokens.tokens(line) == Tokenizer13a()(normalize(line)).split()


def test_chinese_and_japanese_are_split_the_same_whether_segmented_or_not():
    chinese, japanese = Pipeline("zh"), Pipeline("ja-mecab")
    assert chinese("我喜欢猫。") == chinese("我 喜欢 猫 。") == list("我喜欢猫。")
    assert japanese("猫が好きです。") == ["猫", "が", "好き", "です", "。"]
    assert japanese("猫 が 好 き です 。") == japanese("猫が好きです。")


def test_only_unsegmented_text_lacks_spaces():
    assert lacks_spaces(["我今天很喜欢这只猫。"])
    assert lacks_spaces(["▁我今天 很喜欢 这只猫 。"])
    assert not lacks_spaces(["我 今天 很 喜欢 这只 猫 。"])
    assert not lacks_spaces(["The sign said 北京欢迎你 in large red letters."])
