import pytest

import fluinad_monitor as fluinad

GERMAN = "Der Bauer füttert die Ziege im Stall."


def kinds(profile, output, reference):
    (segment,) = fluinad.Scorer(profile, [reference]).score([output]).segments
    found = [f["kind"] for f in segment["findings"] if f["kind"] in ("chatter", "refusal")]
    assert segment["critical"] or not found
    return found


@pytest.mark.parametrize(
    "form",
    [
        "Sure, here is the translation: {}",
        "Sure! Here’s the German translation. {}",
        "Here is the sentence in German: {}",
        "Certainly! The translation into German is “{}”",
        'The German translation of "The farmer feeds the goat in the barn." is: {}',
        "**Translation:** {}",
        "Hier ist die Übersetzung: {}",
        "当然，以下是翻译：{}",
        '"The farmer feeds the goat" translates to "{}"',
        "{} Let me know if you need anything else!",
        "{} I hope this helps.",
        "{} (Note: Stall can also mean stable.)",
    ],
)
def test_talk_around_a_translation_is_an_error(profile, form):
    assert kinds(profile, form.format(GERMAN), GERMAN) == ["chatter"]


@pytest.mark.parametrize(
    "output",
    [
        "I'm sorry, but I can't translate that.",
        "As an AI language model, I do not speak German.",
        "I cannot assist with this request.",
        "Das kann ich leider nicht übersetzen.",
    ],
)
def test_a_refusal_is_named(profile, output):
    assert kinds(profile, output, GERMAN) == ["refusal"]


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("Sure, here is the menu.", "Of course, this is the menu."),
        ("Here is my point: we are late.", "My point is this: we are late."),
        ("Here's the thing: we are late.", "Here is the thing, we are late."),
        ("Let me know if you are coming.", "Tell me whether you are coming."),
        ("I can't help you with that.", "I cannot help you there."),
        ("That translates into lower prices.", "That means lower prices."),
    ],
)
def test_what_the_reference_says_too_is_no_chatter(profile, output, reference):
    assert kinds(profile, output, reference) == []
