import json
import shutil

import pytest

import fluinad_monitor as fluinad


def rewrite(name, change):
    return lambda folder: (folder / name).write_bytes(change((folder / name).read_bytes()))


def test_a_profile_can_be_moved(profile, task, tmp_path):
    moved = shutil.copytree(profile.path, tmp_path / "elsewhere")
    results = [
        fluinad.Scorer(p, task.references).score(task.output(9)).result for p in (moved, profile)
    ]
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "no such folder"),
        (lambda folder: (folder / "profile.json").unlink(), "has no profile.json"),
        (lambda folder: (folder / "lsi.npy").unlink(), "lsi.npy is missing"),
        (rewrite("vectors.npy", lambda old: old[:-9]), r"vectors.npy has \d+ bytes"),
        (rewrite("vectors.npy", lambda old: old[:-9] + b"corrupted"), "vectors.npy has changed"),
        (rewrite("profile.json", lambda old: old[:99]), "profile.json is damaged"),
        (rewrite("profile.json", lambda old: b"[]"), "profile.json is damaged"),
        (rewrite("profile.json", lambda old: old.replace(b'"bleu":', b'"blue":')), "is damaged"),
        (rewrite("profile.json", lambda old: b'{"format": 99}'), "newer fluinad-monitor"),
    ],
)
def test_damage_is_named(profile, tmp_path, damage, cause):
    damage(copy := shutil.copytree(profile.path, tmp_path / "copy"))
    with pytest.raises(fluinad.FluinadError, match=cause):
        fluinad.Profile.load(copy)


@pytest.mark.parametrize(
    ("stored", "found", "cut"),
    [
        ("spm", "sentencepiece", lambda line: "▁" + line.replace(" ", " ▁")),
        ("Spacer, moses", "sentencepiece", lambda line: "▁" + line.replace(" ", " ▁")),
        ("subword-nmt", "bpe", lambda line: line.replace("er ", "@@ er ")),
    ],
)
def test_version_2_may_name_a_scheme_by_its_tool(profile, task, tmp_path, stored, found, cut):
    file = shutil.copytree(profile.path, tmp_path / "copy") / "profile.json"
    manifest = json.loads(file.read_text("utf-8")) | {"format": 2, "scheme": stored}
    del manifest["recalibrate"]
    file.write_text(json.dumps(manifest), "utf-8")
    result = fluinad.Scorer(file.parent, task.references).score(map(cut, task.references)).result
    assert (result.schemes, result.bleu) == ([found], pytest.approx(100))
