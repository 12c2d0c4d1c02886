"""Sentences that came with a language tag."""


class Tagged(str):
    """A sentence, as a string that remembers the language named by its language tag."""

    language: str
    names_the_target: bool  # If not, a tag on a source may well name the source's language.

    @classmethod
    def of(cls, sentence: str, language: str, *, names_the_target: bool) -> "Tagged":
        """Attach a language to a sentence."""
        tagged = cls(sentence)
        tagged.language, tagged.names_the_target = language, names_the_target
        return tagged


def with_tag_from(source: str, target: str) -> str:
    """Tag an untagged target sentence with the target language that its source's tag names."""
    if isinstance(source, Tagged) and source.names_the_target and not isinstance(target, Tagged):
        return Tagged.of(target, source.language, names_the_target=True)
    return target
