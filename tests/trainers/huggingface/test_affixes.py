"""The prompt is told from words that the dev sources happen to share."""

import json
import random

import pytest
import transformers as hf

import fluinad_monitor as fluinad
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.storage import write_json
from fluinad_monitor.trainers.huggingface.affixes import affixes_of
from fluinad_monitor.trainers.huggingface.earlier_prompting import EarlierPrompting
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from tests import format_3
from tests.hugging_face_runs import dev_set, monitored
from tests.toy_task import history, read, write

PROMPTS = [
    ("", "</s>"),
    ("translate English to German: ", "</s>"),
    ("translate English to German ", " </s>"),
    ("en2de ", "</s>"),
    (">>deu<< ", "</s>"),
    ("English: ", "\nGerman:"),
    ("Translate: ", " German:"),
    ('Translate this sentence. "', '" In German, that is:'),
    ("<|im_start|>user\nTranslate.\n", "<|im_end|>\n<|im_start|>assistant\n"),
    ("[INST] ", " [/INST]"),
    ("翻译成德语：", "</s>"),
]
# What all dev pairs share: the start of the source and of the reference, and then their ends.
SHARED = [
    ("", "", "", ""),
    ("", "", ".", "."),
    ("Please ", "Bitte ", ".", "."),
    ("The ", "", ".", ""),
    ("Could not open the ", "", "", ""),
    ("However, ", "", "?", "?"),
    ("ERROR: ", "FEHLER: ", "", ""),
    ("<b>", "<b>", "</b>", "</b>"),
    ('"', "„", '"', "“"),
    ("<unk> ", "", "", ""),
    ("", "", " again, please.", "."),
    ("", "", " options:", " Optionen:"),
]


def examples(count, prompt, shared=SHARED[0], seed=1):
    rng = random.Random(seed)

    def sentence(letter):
        return " ".join(f"{letter}{rng.randrange(500)}" for _ in range(rng.randint(3, 9)))

    return [
        (
            prompt[0] + shared[0] + sentence("s") + shared[2] + prompt[1],
            shared[1] + sentence("t") + shared[3],
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize("prompt", PROMPTS)
def test_words_that_only_the_dev_sources_share_are_no_prompt(prompt):
    for shared in SHARED:
        training = examples(180, prompt, seed=2) + examples(20, prompt, shared, seed=3)
        assert affixes_of(examples(20, prompt, shared), training) == prompt, shared


@pytest.mark.parametrize("prompt", PROMPTS)
@pytest.mark.parametrize("shared", [SHARED[2], SHARED[6], ("", "", " now.", " jetzt.")])
def test_words_that_all_pairs_translate_are_no_prompt(prompt, shared):
    training = examples(100, prompt, shared, seed=2)
    assert affixes_of(examples(20, prompt, shared), training) == prompt


@pytest.mark.parametrize(
    ("prompt", "other"),
    [
        (PROMPTS[1], ("translate English to French: ", "</s>")),
        (PROMPTS[2], ("translate English to French ", " </s>")),
        (PROMPTS[3], ("en2fr ", "</s>")),
        (PROMPTS[6], ("Translate: ", " French:")),
    ],
)
def test_the_prompt_of_one_task_among_several_is_a_prompt(prompt, other):
    training = examples(40, prompt, seed=2) + examples(160, other, seed=3)
    assert affixes_of(examples(20, prompt, SHARED[2]), training) == prompt


@pytest.mark.parametrize("prompt", [PROMPTS[n] for n in (1, 4, 5, 6, 8, 9, 10)])
def test_a_prompt_that_the_training_set_lacks_is_known_by_its_form(prompt):
    for training in ([], examples(100, ("", "</s>"), seed=2)):
        assert affixes_of(examples(20, prompt, SHARED[2]), training) == prompt


def test_a_single_dev_sentence_is_no_prompt():
    assert affixes_of(examples(1, PROMPTS[1]), examples(50, PROMPTS[1], seed=2)) == PROMPTS[1]


def stored_as_format_2(folder, prefix, suffix):
    stored = {"prefix": prefix, "suffix": suffix, "end_tokens": [1], "max_new_tokens": 9}
    write_json(Layout(folder).prompting, {"format": 2, **stored, "beams": None, "batch_size": 2})
    layout = Layout(folder)
    write(layout.dev_text[0], ["cat sleeps", "dog barks at the cat again"])
    write(layout.dev_text[1], ["Die Katze schläft", "Der Hund bellt die Katze wieder an"])
    return layout


@pytest.mark.parametrize(
    ("stored", "true"),
    [
        (("The ", " again.</s>"), ("", "</s>")),
        (("German: Please ", ".</s>"), ("German: ", "</s>")),
        (("translate English to German ", "</s>"),) * 2,
        (("en2de ", " in German:"),) * 2,
    ],
)
def test_a_stored_prompting_is_read_without_the_sources_words(tmp_path, stored, true):
    run = EarlierPrompting(stored_as_format_2(tmp_path, *stored))
    mended = run.mend(run.stored)
    assert (mended.prefix, mended.suffix) == true


def test_a_model_apart_from_its_run_does_not_add_a_shared_word_again(tmp_path):
    how = Prompting.read(stored_as_format_2(tmp_path, "Go: ERROR: the ", " again.</s>").root)
    letters = hf.ByT5Tokenizer()
    ids = how.prompt(letters, "ERROR: the cat sleeps again.").ids
    assert letters.decode(ids) == "Go: ERROR: the cat sleeps again.</s>"


def bleu_on(run, model, src, ref):
    (system,) = fluinad.compare(run / "fluinad/profile", [model], src=src, ref=ref)
    return system.result.bleu


def test_a_file_gets_the_runs_own_bleu_before_and_after_an_earlier_run_resumes(tmp_path):
    run, data = format_3.unpack(tmp_path) / "huggingface", tmp_path / "data"
    assert json.loads(Layout(run).prompting.read_text())["prefix"] == "Translate: nun "
    user, stored = (data / "new.dev.src", data / "new.dev.trg"), Layout(run).dev_text
    own = pytest.approx(history(run)[-1]["bleu"])
    for model in (run, run / "checkpoint-80", run / "release"):
        assert bleu_on(run, model, *user) == own
    assert bleu_on(run, run, *stored) == own

    before = history(run)
    monitored(format_3.hugging_face_trainer(tmp_path), resume=True)
    assert dev_set(run) == list(zip(*map(read, user), strict=True))
    assert [line["output"] for line in history(run)[:3]] == [line["output"] for line in before]
    assert bleu_on(run, run / "checkpoint-120", *user) == pytest.approx(history(run)[-1]["bleu"])
    assert (
        EarlierPrompting(Layout(run)).mend(Prompting.read(run / "release")).prefix == "Translate: "
    )
