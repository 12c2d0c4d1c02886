import fluinad_monitor as fluinad
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.releasing.changes import changes_between
from tests.toy_task import write


def test_what_was_fixed_and_broken_by_kind_and_the_wording_that_moved(task, tmp_path):
    glossary = write(tmp_path / "terms.csv", ["qqq,tonight"])
    profile = task.fit(tmp_path / "p", fluinad.FitOptions(glossary=glossary))
    nights = [row for row, line in enumerate(task.references, 1) if " tonight " in line]
    other = next(row for row in range(1, 99) if row not in nights)
    before = [line.replace(" tonight ", " today ") for line in task.references]
    after = [f"never {x}" if row == other else x for row, x in enumerate(task.references, 1)]
    scorer = fluinad.Scorer(profile, task.references)
    found = changes_between(
        *(list(map(Segment.of, scorer.score(x).segments)) for x in (before, after))
    )
    assert sorted(found.kinds["term"]["fixed"]) == nights
    assert found.kinds["negation"] == {"fixed": [], "broken": [other]}
    count = len(nights)
    assert found.words == [
        {"before": "today", "now": "tonight", "times": count, "reference": count}
    ]
    assert found.terms == {"tonight": count}
    assert [one["change"] for one in found.examples] == ["fixed", "broken"]


def test_explain_names_the_one_term_and_spares_the_data_what_the_parent_did(task, tmp_path):
    glossary = write(tmp_path / "terms.csv", ["qqq,tonight"])
    profile = task.fit(tmp_path / "p", fluinad.FitOptions(glossary=glossary))
    output = [line.replace(" tonight ", " today ") for line in task.references]
    with fluinad.Monitor(tmp_path / "run", profile, task.references) as monitor:
        for step in (0, 1):
            monitor.update(step, output)
    recited = write(tmp_path / "target", output * 2)
    found = fluinad.explain(
        tmp_path / "run", source=write(tmp_path / "source", task.sources * 2), target=recited
    )
    assert (found.inherited, found.origins) == (found.flagged, [])
    assert f"{found.flagged} lack “tonight”" in found.next_steps[0]
