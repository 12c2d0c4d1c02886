"""Telling the varieties of a language apart, such as zh-CN and zh-TW, by CLDR's likely subtags."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from babel.core import get_global

from fluinad_monitor.text.language_codes import language_code

_GETTEXT_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl"}
# CLDR takes `pt` for Brazilian, but a file that has both `pt` and `pt-BR` does not.
_HOME_REGIONS = {"pt": "PT"}


class Variety(NamedTuple):
    """A language tag split into language, script and region. An unknown part is empty."""

    language: str
    script: str
    region: str


def _tidy(tag: str) -> str:
    return tag.strip().replace("_", "-").lower()


@lru_cache(1024)
def _stated(tag: str) -> Variety:
    script = region = ""
    for subtag in re.split("[-@.]", _tidy(tag).partition("-x-")[0])[1:]:
        if subtag in _GETTEXT_SCRIPTS or re.fullmatch("[a-z]{4}", subtag):
            script = _GETTEXT_SCRIPTS.get(subtag, subtag.title())
        elif re.fullmatch(r"[a-z]{2}|\d{3}", subtag):
            region = subtag.upper()
    return Variety(language_code(tag) or _tidy(tag), script, region)


@lru_cache(1024)
def variety_of(tag: str) -> Variety:
    """Expand a language tag, such as `zh_TW`, to its most likely language, script and region.

    >>> variety_of("zh_TW"), variety_of("de") == variety_of("DE-de")
    (Variety(language='zh', script='Hant', region='TW'), True)
    """
    language, script, region = _stated(tag)
    likely = get_global("likely_subtags")
    keys = (f"{language}_{script}", f"{language}_{region}", language)
    usual = _stated(next((likely[key] for key in keys if key in likely), language))
    return Variety(
        language, script or usual.script, region or _HOME_REGIONS.get(language, usual.region)
    )


def matching_tags(wanted: str, tags: Sequence[str]) -> list[str]:
    """Pick the language tags that can mean the language `wanted`, in its script and region.

    >>> matching_tags("zh-TW", ["zh-CN", "zh-Hant", "zh"]), matching_tags("en-GB", ["en-US"])
    (['zh-Hant'], [])
    >>> matching_tags("pt", ["pt-BR", "pt-PT", "es"]), matching_tags("pt", ["pt-BR", "pt"])
    (['pt-BR', 'pt-PT'], ['pt'])
    """
    asked, meant = _stated(wanted), variety_of(wanted)
    kin = [tag for tag in tags if _stated(tag).language == asked.language]
    exact = [tag for tag in kin if _stated(tag) == asked]
    if not (exact or asked.script or asked.region):
        return kin
    if exact:
        return exact + [tag for tag in kin if tag not in exact and variety_of(tag) == meant]
    in_script = [tag for tag in kin if variety_of(tag).script == meant.script]
    fitting = [tag for tag in in_script if _fits_region(tag, asked.region)]
    specific = [tag for tag in fitting if any(_stated(tag)[1:])]
    return specific or [tag for tag in kin if not any(_stated(tag)[1:])]


def _fits_region(tag: str, region: str) -> bool:
    return not region or _stated(tag).region in ("", region)
