"""Sentences that came with a language tag."""


class Tagged(str):
    """A sentence that came with a language tag."""

    language: str
    names_the_target: bool  # If not, a tag on a source may well name the source's language.

    @classmethod
    def of(cls, sentence: str, language: str, *, names_the_target: bool) -> "Tagged":
        """Attach a language to a sentence."""
        tagged = cls(sentence)
        tagged.language, tagged.names_the_target = language, names_the_target
        return tagged


def with_tag_from(source: str, target: str) -> str:
    """Give a target sentence the language that its source asked for, unless it has a tag."""
    if isinstance(source, Tagged) and source.names_the_target and not isinstance(target, Tagged):
        return Tagged.of(target, source.language, names_the_target=True)
    return target
