"""A name that both sides have becomes a new one. The output must have it, in any inflection."""

import re
import unicodedata
from collections.abc import Sequence
from random import Random

from fluinad_monitor.probes.kind import Context, Edit, Kind, SentencePair, Trial
from fluinad_monitor.probes.style import months
from fluinad_monitor.text.capitals import capitals_in
from fluinad_monitor.text.verbatim import split_verbatim

# Family names that are no ordinary word, and have one spelling in the Latin alphabet.
FOR_PROBES = """
    Okonkwo Adeyemi Tanigawa Kobayashi Venkatesan Raghunathan Wojciechowski Szczepanik Lindqvist
    Hakkarainen Papadakis Castellanos Etxeberria Quattrocchi Vanderbeek Oyelaran Mahlangu Wijaya
    Nakagawa Thistlewood Abernathy Fitzgibbon Kuznetsova Gunawardena Rasmussen Bhandari
    Tuiasosopo Dvořák Gutiérrez Núñez Björklund Jørgensen Çelebioğlu Kovačević Lefèvre Gonçalves
    Szőllősi Hämäläinen Wałęsa Grünewald Ibáñez Şimşek Bălănescu Thévenet Jägerström Guimarães
""".split()
_STARTS = {name[:5] for name in FOR_PROBES}
_ONSETS = "b br ch d dr f g gr h j k kl l m n p r s sh st t tr v w z".split()
_VOWELS = "a e i o u a e i o ei ou é ä ö ü á í ó".split()
_ENDINGS = [
    "",
    "",
    *["n", "r", "l", "s", "m", "k", "nd", "rt", "ski", "son", "ov", "ez", "ini", "berg", "ton"],
]
_RESPELLING = ("az", "lt", "lv", "sq", "sr", "tk", "uz")
_WORD = re.compile(r"[A-Za-zÀ-ɏ\d'’-]+")
_ENDING = 2  # The letters that inflection may change.
_LEAST_STEM = 4


def _obstacle(context: Context) -> str | None:
    if not context.target.is_latin or context.target.language in _RESPELLING:
        return "the target language respells foreign names"
    return None if context.target.has_capitals else "the text has no capitals to tell names by"


def _edit(pairs: Sequence[SentencePair], context: Context, random: Random) -> Edit | None:
    (pair,), styles = pairs, (context.source, context.target)
    for old in capitals_in(pair.target):
        if not _is_replaceable(old, pair, context):
            continue
        new = _invented(context, random) if context.for_training else random.choice(FOR_PROBES)
        if new and not any(new in style.names for style in styles):
            source, target = (side.replace(old, new) for side in pair)
            return Edit(source, target, f"the name {old} was changed to {new}", new, old)
    return None


def _is_replaceable(word: str, pair: SentencePair, context: Context) -> bool:
    """Whether a capitalised word of the target is surely a name, which the source spells alike."""
    if word not in context.target.names or word not in pair.source:
        return False
    if not word.istitle() or len(word) < 3:
        return False
    for style in (context.source, context.target):
        if word.lower() in style.words or word.lower() in months(style.language):
            return False
    # Once on each side, and in no compound, address or possessive.
    return all(
        side.count(word) == 1 and word in _WORD.findall(split_verbatim(side)[0]) for side in pair
    )


def _invented(context: Context, random: Random) -> str | None:
    """Invent a name for training, of letters that the corpus has. None if it is taken."""
    vowels = [vowel for vowel in _VOWELS if vowel.isascii() or vowel in context.source.characters]
    syllables = (
        random.choice(_ONSETS) + random.choice(vowels) for _ in range(random.randint(2, 3))
    )
    name = "".join([*syllables, random.choice(_ENDINGS)]).capitalize()
    is_word = name.lower() in context.source.words or name.lower() in context.target.words
    return None if is_word or name[:5] in _STARTS else name


def _has(text: str, name: str) -> bool:
    stem = name[: max(len(name) - _ENDING, _LEAST_STEM)]
    return stem.casefold() in unicodedata.normalize("NFC", text).casefold()


def _fault(trial: Trial) -> str | None:
    return (
        None
        if _has(trial.output, trial.inserted)
        else f"the name {trial.inserted} is missing from the output"
    )


NAME = Kind(
    name="name",
    edit=_edit,
    fault=_fault,
    needs="a name that is spelt the same on both sides",
    weight=3,
    obstacle=_obstacle,
    is_fair=lambda trial: _has(trial.before[0], trial.replaced),
)
