"""The name check follows the segment alone, and no output can turn it off."""

import random

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.evaluation import files
from tests.toy_task import read_jsonl, write

NAMES = ["Anna", "Maria", "Paris", "Berlin", "Okonkwo", "Tbilisi"]  # The last two are new.
CASES = [str, str.lower, str.upper, str.capitalize]


def sentences(task, shift=0):
    return [
        f"{line.removesuffix(' .').capitalize()} with {NAMES[(n + shift * (n % 5 == 0)) % 6]} ."
        for n, line in enumerate(task.references)
    ]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
@pytest.mark.parametrize("with_source", [False, True])
def test_swapped_names_fail_the_gate_in_any_case(profile_for, task, tmp_path, case, with_source):
    ref = write(tmp_path / "ref", sentences(task))
    src = write(tmp_path / "src", task.sources) if with_source else None
    right, swapped = (write(tmp_path / f"{n}", map(case, sentences(task, n))) for n in (0, 1))
    systems = fluinad.compare(profile_for("en"), [ref, right, swapped], ref=ref, src=src)
    assert systems[0].result.checks_off == systems[2].result.checks_off
    assert [system.result.findings["name"] > 0 for system in systems] == [False, False, True]
    assert "name" in [failure.test for failure in fluinad.gate(systems[::2]).failures]


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("they flew to the united states .", "They flew to the USA ."),
        ("it is the seventh eu country .", "It is the seventh European Union country ."),
        ("interestingly , it works .", "Curiously , it works ."),
    ],
)
def test_a_rewording_in_lower_case_is_no_swapped_name(findings, output, reference):
    assert findings(output, reference) == []


@pytest.mark.parametrize("seed", range(4))
def test_any_split_order_or_number_of_jobs_gives_the_same_segments(
    profile_for, task, tmp_path, monkeypatch, seed
):
    rng, profile = random.Random(seed), profile_for("en")
    faults = [*CASES, "never {}".format, "{0} {0}".format, "{} 7".format, lambda _: ""]
    rows = [
        (rng.choice(faults)(output), rng.choice(CASES[:2])(reference), source)
        for output, reference, source in zip(
            sentences(task, 1), sentences(task), task.sources, strict=True
        )
    ][:40]

    def segments(places, jobs=1):
        texts = zip(*(rows[place] for place in places), strict=True)
        hyp, ref, src = map(write, (tmp_path / name for name in "hrs"), texts)
        # Thresholds that were set on each part's own references would differ between the parts.
        options = {"segments": tmp_path / "out", "jobs": jobs, "recalibrate": False}
        fluinad.score(profile, hyp, ref=ref, src=src, **options)
        found = (row | {"line": 0, "dev_line": 0} for row in read_jsonl(tmp_path / "out"))
        return dict(zip(places, found, strict=True))

    whole, order = segments(range(40)), rng.sample(range(40), 40)
    assert any(f["kind"] == "name" for row in whole.values() for f in row["findings"])
    parts = [order[:1], order[1:3], order[3:20], order[20:]]
    assert {place: row for part in parts for place, row in segments(part).items()} == whole
    monkeypatch.setattr(files, "BATCH_SIZE", 3)
    assert segments(order, jobs=2) == whole
