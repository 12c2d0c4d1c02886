"""Sentences that came with a language tag."""


class Tagged(str):
    """A sentence that came with a language tag."""

    language: str
    names_the_target: bool  # Else, on the source side, it may well name the source.

    @classmethod
    def of(cls, sentence: str, language: str, *, names_the_target: bool) -> "Tagged":
        tagged = cls(sentence)
        tagged.language, tagged.names_the_target = language, names_the_target
        return tagged


def with_tag_from(source: str, target: str) -> str:
    """The target sentence, with the language that its source asked for if it has no tag itself."""
    if isinstance(source, Tagged) and source.names_the_target and not isinstance(target, Tagged):
        return Tagged.of(target, source.language, names_the_target=True)
    return target
