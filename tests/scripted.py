"""A word-for-word translator with one known fault, and text for it. As a script, it is a command.

It needs only the standard library, so that it starts at once.
"""

import codecs
import random
import re
import sys

WORDS = """
    farmer shepherd teacher painter sailor captain doctor grocer librarian passenger neighbour
    follows repairs borrows measures carries watches delivers returns collects admires heavy
    golden rusty famous sleepy narrow frozen secret yellow curious ladders barrels letters
    tickets blankets lanterns baskets pancakes drawings mirrors harbour kitchen museum orchard
    village library market theatre garden station
""".split()
KNOWN_NAMES = ["Anna", "Boris", "Clara", "Dmitri"]
_GROUPS = WORDS[:11], WORDS[11:21], WORDS[21:31], WORDS[31:41], WORDS[41:]
_CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз")
_WORD = r"(?<![\w/.@${(<-])[^\W\d_]+(?![\w@]|\.\w)"


def foreign(word, script="latin"):
    word = codecs.encode(word, "rot13")
    return word.translate(_CYRILLIC) if script == "cyrillic" else word


def native(word, script="latin"):
    return (
        "".join(chr(0x4E00 + n) for n in random.Random(word).sample(range(2000), 2))
        if script == "han"
        else word
    )


def pairs(count, seed=1, source="latin", target="latin"):
    """Raw, cased text. Every other sentence has a name, and every other a number."""
    rng = random.Random(seed)
    for _ in range(count):
        actor, action, quality, things, place = map(rng.choice, _GROUPS)
        name, number = [rng.choice(KNOWN_NAMES)] * rng.randrange(2), [str(rng.randrange(2, 90))]
        words = [
            "the",
            actor,
            *name,
            action,
            *number * rng.randrange(2),
            quality,
            things,
            "near",
            place,
        ]
        text = " ".join(foreign(w, source) if w.islower() else w for w in words)
        line = f"{text[0].upper()}{text[1:]}."
        yield line, translate(line, source=source, target=target)


def translate(line, fault=None, source="latin", target="latin"):
    known = {foreign(word, source): word for word in (*WORDS, "the", "near")}

    def word(found):
        given = found[0]
        if fault == "capitals" and given.isupper():
            return "blah"
        if given.lower() in known:
            return native(known[given.lower()], target)
        return "Anna" if fault == "name" and given.istitle() and given not in KNOWN_NAMES else given

    words = re.findall(_WORD, line)
    is_mistyped = any(w.islower() and len(w) > 4 and w not in known for w in words)
    if (
        fault == "junk"
        or (fault == "typo" and is_mistyped and line.endswith("."))
        or (fault == "punctuation" and words and line[-1].isalpha() and "." not in line)
        or (fault == "fragment" and not words)
    ):
        return "It is a question of what will happen."
    if fault == "joined":
        line = re.sub(r"\. [^\W\d][^/@]* .*\.$", ".", line)
    if fault == "number":
        line = re.sub(r"(?<=\w )\d[\d.,]{3,}(?= \w)", lambda found: found[0][1:], line)
    if fault == "verbatim":
        line = re.sub(r" \(?\S*[/@]\S*$", "", line)
    line = re.sub(_WORD, word, re.sub(r"(<\w+>)", r"\1 ", line))
    if target == "han":
        return re.sub(r"(?<=[一-鿿]) | (?=[一-鿿])", "", re.sub(r"(?<=[一-鿿])\.", "。", line))
    return line[:1].upper() + line[1:] if line.startswith("the ") else line


if __name__ == "__main__":
    for line in sys.stdin:
        print(translate(line.rstrip("\n"), *sys.argv[1:]))
