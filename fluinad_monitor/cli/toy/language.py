"""A synthetic translation task: an invented verb-final language into English, in two domains."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Topic:
    """The words that the sentences of one subject are made of."""

    actors: str
    actions: str
    qualities: str
    things: str
    places: str


DOMAINS = {
    "general": (
        Topic(
            "farmer shepherd miller gardener neighbour child",
            "feeds sells follows finds washes counts",
            "brown hungry young noisy sleepy tame",
            "goat horse lamb duck piglet donkey",
            "barn meadow orchard stable village market",
        ),
        Topic(
            "sailor captain diver fisherman pilot passenger",
            "repairs ties paints lifts drops hides",
            "wet rusty heavy torn long spare",
            "rope sail net anchor ladder barrel",
            "harbour lighthouse beach island pier lagoon",
        ),
        Topic(
            "baker cook waiter guest grocer butcher",
            "slices tastes serves bakes weighs wraps",
            "warm sweet fresh salty round golden",
            "loaf cake pie pear cheese pancake",
            "kitchen bakery inn cellar cafe pantry",
        ),
        Topic(
            "teacher pupil poet painter printer librarian",
            "reads copies signs folds borrows returns",
            "short dusty famous secret blank strange",
            "letter poem map diary ticket drawing",
            "school library museum office attic theatre",
        ),
    ),
    "medical": (
        Topic(
            "nurse surgeon midwife dentist porter medic",
            "cleans changes removes checks applies unpacks",
            "sterile loose soft narrow used tight",
            "bandage splint mask glove swab dressing",
            "ward clinic ambulance hospice corridor surgery",
        ),
        Topic(
            "chemist doctor analyst intern patient researcher",
            "labels tests orders measures stores dilutes",
            "frozen pure strong daily cloudy new",
            "vaccine sample tablet syrup dose serum",
            "laboratory pharmacy freezer hospital storeroom cabinet",
        ),
    ),
}
_TIMES = ("today", "tonight", "every morning", "after lunch", "at dawn", "on sunday")
_ARTICLES = ("the", "a", "this", "our")
_PREPOSITIONS = ("in", "near", "behind", "outside")


def _foreign(phrase: str) -> str:
    invent = random.Random(phrase).choice
    return "".join(invent("bdfgklmnprstvz") + invent("aeiou") for _ in range(3))


def sentence_pair(domain: str, rng: random.Random) -> tuple[str, str]:
    """Make up a source sentence of the domain, and its English translation."""
    topic = rng.choice(DOMAINS[domain])

    def word(words: str) -> str:
        return rng.choice(words.split())

    def maybe(*words: str) -> list[str]:
        return list(words) if rng.random() < 0.7 else []

    actor = [rng.choice(_ARTICLES[::2]), word(topic.actors)]
    thing = [rng.choice(_ARTICLES), *maybe(word(topic.qualities)), word(topic.things)]
    place = [rng.choice(_PREPOSITIONS), "the", word(topic.places)]
    action, time = word(topic.actions), maybe(rng.choice(_TIMES))
    source = [*time, *actor, *place[::-2], *thing, action]
    return " ".join([*map(_foreign, source), "."]), " ".join(
        [*actor, action, *thing, *place, *time, "."]
    )


def write_task(
    folder: Path, sizes: dict[str, int], dev_size: int, noise: Mapping[str, float] | None = None
) -> None:
    """Write DOMAIN.{train,dev}.{src,trg}.

    The first domain's training text lists every word, since it sets the vocabulary. `noise` has the
    share of a domain's training pairs that get another sentence as their target. Such misalignment
    is what teaches real models to write without reading.
    """
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(1)
    for place, (domain, size) in enumerate(sizes.items()):
        pairs = list(dict.fromkeys(sentence_pair(domain, rng) for _ in range(size + dev_size)))
        dev, train = pairs[:dev_size], pairs[dev_size:]
        if noise:
            for row in rng.sample(range(len(train)), int(noise[domain] * len(train))):
                train[row] = train[row][0], sentence_pair(domain, rng)[1]
        if place == 0:
            topics = (topic for topics in DOMAINS.values() for topic in topics)
            words = " ".join(group for topic in topics for group in vars(topic).values()).split()
            train += [(_foreign(word), word) for word in words]
        for part, rows in (("train", train), ("dev", dev)):
            for end, lines in zip(("src", "trg"), zip(*rows, strict=True), strict=True):
                (folder / f"{domain}.{part}.{end}").write_text("\n".join(lines) + "\n", "utf-8")


def write_glossary(path: Path, domain: str) -> None:
    """Each thing that the domain speaks of, as a source term and a target term."""
    things = (thing for topic in DOMAINS[domain] for thing in topic.things.split())
    path.write_text("".join(f"{_foreign(thing)},{thing}\n" for thing in things), "utf-8")
