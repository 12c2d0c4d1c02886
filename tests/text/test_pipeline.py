import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from fluinad_monitor.text.pipeline import Pipeline, Rules, normalize
from fluinad_monitor.text.scripts import lacks_spaces, tokenizer_for

tokens = Pipeline("13a", Rules(splits_marks=True, splits_unspaced=True, folds_case=True))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a▁skateboard", "a skateboard"),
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
        ("वह आज घर गया ।", "वह आज घर गया।"),
        ("هل أنت بخير ؟ نعم ، شكرا", "هل أنت بخير؟ نعم، شكرا"),
        ("ሰላም ነው ።", "ሰላም ነው።"),
        ("Բարեւ ։", "ԲԱՐԵՒ։"),
        ("¿ qué ? £ 5", "¿Qué? £5"),
        (
            "İYİ İNSANLAR IŞIĞI SEVER.",
            "İyi insanlar ışığı sever.",
            "İYİ insanlar ışığı sever.".lower(),
        ),
        ("STRASSE", "Straße"),
        ("ΟΔΟΣ", "οδος", "οδοσ"),
        ("café au lait", unicodedata.normalize("NFD", "café\u00a0au\u2028lait  ")),
    ],
)
def test_tokenised_and_raw_text_meet(forms):
    assert len({tuple(tokens(form)) for form in forms}) == 1


@given(st.text("ab1 2.,-&;'\"(é$", max_size=30))
def test_tokenising_word_by_word_equals_sacrebleu_on_the_line(line):
    assert tokens(line) == Tokenizer13a()(normalize(line)).split()


def test_chinese_and_japanese_are_split_the_same_whether_segmented_or_not():
    chinese, japanese = Pipeline("zh"), Pipeline("ja-mecab")
    assert chinese("我喜欢猫。") == chinese("我 喜欢 猫 。") == list("我喜欢猫。")
    assert japanese("猫が好きです。") == ["猫", "が", "好き", "です", "。"]
    assert japanese("猫 が 好 き です 。") == japanese("猫が好きです。")


def test_only_unsegmented_text_lacks_spaces():
    assert lacks_spaces(["我今天很喜欢这只猫。"])
    assert lacks_spaces(["ང་ཚོ་དེ་རིང་ཁྲོམ་ལ་འགྲོ་གི་ཡིན།"])
    assert lacks_spaces(["ꦲꦏꦸꦲꦉꦥ꧀ꦭꦸꦔ"])
    assert not lacks_spaces(["我 今天 很 喜欢 这只 猫 。"])
    assert not lacks_spaces(["The sign said 北京欢迎你 in large red letters."])


@pytest.mark.parametrize(
    ("tokenizer", "codes"),
    [
        ("char", "th tha tha_Thai th-TH TH_th Thai khm_Khmr bod dzo_Tibt shn my lo jav_Java"),
        ("zh", "zh zho_Hans cmn chi zh-Hant-TW yue wuu zh_CN"),
        ("ja-mecab", "ja jpn jpn_Jpan ja_XX"),
        (None, "en deu_Latn vi zh-Latn jav_Latn"),
    ],
)
def test_a_language_picks_its_tokeniser_by_any_code(tokenizer, codes):
    assert {tokenizer_for(code) for code in codes.split()} == {tokenizer}


def test_a_first_release_profile_keeps_its_tokens():
    assert Pipeline("13a")("Straße £5 गया।") == ["straße", "£5", "गया।"]
