from functools import cache

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import read, write

CASED = [
    "Yesterday the doctor told Anna and Maria that it is possible to visit Paris.",
    "The patient is able to take a tablet, and every physician in Berlin says that this is safe.",
    "We saw the president, who will meet doctors and physicians in May.",
]


@pytest.fixture(scope="session")
def profile_for(task, tmp_path_factory):
    """The checks take their words from the profile's language, so any text will do to fit on."""
    folder = tmp_path_factory.mktemp("languages")
    target = write(folder / "target", [*CASED, *read(task.train_trg)[:40]])
    source = write(
        folder / "source",
        [f"Das ist nicht der Satz Nummer {n}, den wir suchen." for n in range(43)],
    )

    @cache
    def fit(language, **options):
        options = fluinad.FitOptions(language=language, **options)
        held_out = write(folder / "held", task.references[:12])
        output = folder / f"{language}-{fit.cache_info().misses}"
        return fluinad.fit(target, output, source=source, held_out=held_out, options=options)

    return fit


@pytest.fixture(scope="session")
def findings(profile_for):
    def find(output, reference=None, source=None, language="en", *, hints=False, **options):
        """Each finding's kind and words. With `hints`, a hint's too, after a question mark."""
        references = (
            [[one] for one in reference]
            if isinstance(reference, list)
            else reference and [reference]
        )
        scorer = fluinad.Scorer(
            profile_for(language, **options), references, sources=source and [source]
        )
        (segment,) = scorer.score([output]).segments
        assert segment["critical"] or not segment["findings"]
        tiers = [("", segment["findings"]), ("?", segment["hints"] if hints else [])]
        return [(mark + one["kind"], *one["words"]) for mark, some in tiers for one in some]

    return find
