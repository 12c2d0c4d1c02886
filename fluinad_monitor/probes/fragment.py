"""An input with nothing to translate. The output may have no words."""

from collections.abc import Sequence
from random import Random

from fluinad_monitor.probes.kind import Context, Edit, Kind, SentencePair, Trial
from fluinad_monitor.probes.number import has_value, is_for_probes
from fluinad_monitor.probes.overlap import bare

# None has a word that it could be read as.
_RULES = "-_*=.~"
_FRAMES = ("{}", "{}", "({})", "[{}]", "- {} -", "* {}")


def _edit(pairs: Sequence[SentencePair], context: Context, random: Random) -> Edit | None:
    """Make a number or a rule of dashes. Probes get rules of odd length, and training the rest."""
    number = ""
    if random.random() < 0.4:
        marks = [random.choice(_RULES)] * (2 * random.randrange(8) + 1 + context.for_training)
        text = random.choice(("", "", " ")).join(marks)
    else:
        while not number or is_for_probes(number) == context.for_training:
            number = str(random.randrange(100, 10 ** random.randint(3, 6)))
        text = random.choice(_FRAMES).format(number)
    source, target = (style.written(text) for style in (context.source, context.target))
    return Edit(source, target, "the source has no words to translate", number)


def _fault(trial: Trial) -> str | None:
    """The number may be spelt out."""
    output = bare(trial.output)
    if not any(map(str.isalpha, output)):
        return None
    is_spelt = trial.inserted and trial.inserted not in output.replace(" ", "")
    if is_spelt and has_value(trial.output, trial.inserted, trial.language):
        return None
    return "the output has words that came from nowhere"


FRAGMENT = Kind(
    name="fragment", edit=_edit, fault=_fault, needs="a sentence", weight=1, keeps_sentence=False
)
