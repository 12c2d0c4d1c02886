"""A URL, address, placeholder, tag or emoji is put in. It must come out as it went in."""

from collections.abc import Sequence
from random import Random

from fluinad_monitor.probes.kind import Context, Edit, Kind, SentencePair, Trial
from fluinad_monitor.text.pipeline import unescape
from fluinad_monitor.text.verbatim import split_verbatim

# For probes, and for training.
_WORDS = (
    """
    account billing calendar gallery invoice library orders profile support tickets
""".split(),
    """
    about archive basket city contact count date docs email events file forum guide help home
    index item list login media news page price report search shop status team title user
""".split(),
)
_HOSTS = (["example.org"], ["example.com", "example.net"])
_TAGS = (["b", "strong", "span"], ["i", "em", "code", "mark", "small", "u"])
NAMES_FOR_TRAINING, TAGS_FOR_TRAINING = _WORDS[1], _TAGS[1]
_EMOJI = ("🙂👍🎉🚀", "😀😉😊🙏👏🔥🌍✅")


def _edit(pairs: Sequence[SentencePair], context: Context, random: Random) -> Edit | None:
    (pair,), stock = pairs, context.for_training
    if split_verbatim(pair.source)[1]:
        return None
    word, other = random.sample(_WORDS[stock], 2)
    host, tag = random.choice(_HOSTS[stock]), random.choice(_TAGS[stock])
    placeholder = random.choice([f"{{{word}}}", f"{{{word}_{other}}}", f"%({word})s", f"${word}"])
    what, items, form = random.choice(
        [
            ("a URL", [f"https://{word}.{host}/{other}"], "{sentence} {0}"),
            ("a URL", [f"www.{host}/{word}-{other}"], "{sentence} ({0})"),
            ("an email address", [f"{word}.{other}@{host}"], "{sentence} {0}"),
            ("a placeholder", [placeholder], "{0}: {sentence}"),
            ("a tag", [f"<{tag}>", f"</{tag}>"], "{0}{sentence}{1}"),
            ("an emoji", [random.choice(_EMOJI[stock])], "{sentence} {0}"),
        ]
    )
    before, after = (part.format(*items) for part in form.split("{sentence}"))
    source, target = (
        f"{style.written(before)} {side} {style.written(after)}".strip()
        if style.is_tokenised
        else before + side + after
        for style, side in zip((context.source, context.target), pair, strict=True)
    )
    return Edit(source, target, f"{what} was added to the source", " ".join(items))


def _fault(trial: Trial) -> str | None:
    """Spaces are a tokeniser's doing."""
    output = "".join(unescape(trial.output).split())
    lost = [item for item in trial.inserted.split() if item not in output]
    return f"{lost[0]} is missing or changed in the output" if lost else None


VERBATIM = Kind(
    name="verbatim", edit=_edit, fault=_fault, needs="a sentence without any markup", weight=4
)
