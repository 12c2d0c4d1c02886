"""Which language a text is in, and the words of that language that the checks look for."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

import yaml

from fluinad_monitor.formats import Stored
from fluinad_monitor.text.pipeline import desegment

_PORTIONS = 20
_AGREEMENT = 0.7
_LINES_A_PORTION = 25


def language_of(lines: Sequence[str], named: str | None) -> str | None:
    """The two-letter code that was named, or else the one that most portions of the text get."""
    code = (named or "").lower().replace("_", "-").split("-")[0]
    if len(code) == 2:
        return code
    from py3langid import classify

    portions = [lines[start::_PORTIONS][:_LINES_A_PORTION] for start in range(_PORTIONS)]
    votes = Counter(classify(" ".join(map(desegment, part)))[0] for part in portions if part)
    code, count = votes.most_common(1)[0]
    return code if count >= _AGREEMENT * votes.total() else None


def word_lists(code: str | None) -> Stored:
    """Our own lists for the language, if it has any, and CLDR's words for numbers and units."""
    from fluinad_monitor.text.cldr import number_vocabulary

    file = files(__package__).joinpath("word_lists").joinpath(f"{code}.yaml")
    own = yaml.load(file.read_bytes(), yaml.BaseLoader) if file.is_file() else {}
    return {"code": code, **own, "quantities": number_vocabulary(code, own)}
