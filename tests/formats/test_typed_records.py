"""`Format` reads and writes dataclasses, and a stored field takes the field and a migration."""

import json
import math
import os
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from fluinad_monitor import FluinadError, Result, SelectPolicy, StopPolicy
from fluinad_monitor.evaluation.result import figure_of, result_from
from fluinad_monitor.formats import Format
from fluinad_monitor.profile.folder import Manifest
from fluinad_monitor.run.choice import Decisions
from fluinad_monitor.run.evaluation_sets import further_sets, stored_probes
from fluinad_monitor.run.history import History
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.settings import GivenPolicies, Settings
from tests.toy_task import history


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class LongerNote:
    text: str
    weights: Path | None
    results: dict[str, list[Result]] = field(default_factory=dict)


FIRST = Format()
SECOND = Format(lambda stored: stored | {"weights": None}, remedy="write it again")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).with_name("version3.tar.xz"), folder)
    return folder / "sockeye"


@pytest.fixture
def layout(released, tmp_path):
    shutil.copytree(released / "fluinad", tmp_path / "fluinad")
    return Layout(tmp_path)


def test_a_new_field_takes_the_field_and_a_migration(tmp_path):
    FIRST.write(path := tmp_path / "note.json", Note("ö"))
    assert json.loads(path.read_bytes()) == {"format": 1, "text": "ö"}
    assert SECOND.read(path, LongerNote) == LongerNote("ö", None)

    SECOND.write(path, LongerNote("ö", None))
    with pytest.raises(FluinadError, match=r"version 2, from a newer.* up to version 1") as refused:
        FIRST.read(path, Note)
    assert "damaged" not in str(refused.value)


def test_a_path_of_any_bytes_moves_with_its_folder(tmp_path):
    name, path = os.fsdecode(b"weights-\xff"), tmp_path / "note.json"
    SECOND.write(path, LongerNote(name, tmp_path / name), base=tmp_path)
    moved = SECOND.read(path, LongerNote, base=Path("/moved"))
    assert moved == LongerNote(name, Path("/moved", name))


def test_a_nested_result_keeps_its_unknown_and_its_missing_figures(layout, tmp_path):
    figures = History(layout).records[0].result.to_dict()
    figures |= {"fi_percent": None, "wordy_percent": 5.0, "means": {"gap": None}}
    result = result_from(figures | {"languages": {"it": figures}})
    SECOND.write(path := tmp_path / "note.json", LongerNote("", None, {"old": [result]}))
    (stored,) = json.loads(path.read_bytes())["results"]["old"]
    assert (stored["fi_percent"], stored["wordy_percent"]) == (None, 5)

    (read,) = SECOND.read(path, LongerNote).results["old"]
    for own in (read, read.languages["it"]):
        assert math.isnan(own.fi_percent)
        assert (figure_of(own, "wordy_percent"), figure_of(own, "gap")) == (5, None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 2, "te', "Unterminated string"),
        ("[]", "Expected `object`, got `array`"),
        ('{"text": ""}', "it has no `format`"),
        ('{"format": 0, "text": ""}', "`format` is no version number"),
        ('{"format": "2", "text": ""}', "`format` is no version number"),
        ('{"format": 2, "text": ""}', "`weights`"),
        ('{"format": 1, "text": 7}', "`$.text`"),
        ('{"format": 2, "text": "", "weights": 7}', "`$.weights`"),
    ],
)
def test_damage_gets_one_error_with_the_file_the_cause_and_the_remedy(tmp_path, content, cause):
    (path := tmp_path / "note.json").write_text(content)
    with pytest.raises(FluinadError) as refused:
        SECOND.read(path, LongerNote)
    message = str(refused.value)
    assert message.startswith(f"{path} is damaged: ")
    assert cause in message
    assert message.endswith("; write it again")


@pytest.mark.parametrize(
    ("name", "keys", "read"),
    [
        ("run.json", ["stop", "patience"], Settings.read),
        ("choice.json", ["checkpoint"], Decisions.read),
        ("dev/old/set.json", ["lines"], further_sets),
        ("probes/set.json", ["appended"], stored_probes),
        ("profile/profile.json", ["calibration", "anchors"], lambda at: Manifest.read(at.profile)),
    ],
)
def test_each_file_of_a_run_names_its_damaged_field(layout, name, keys, read):
    path = layout.root / name
    stored = parent = json.loads(path.read_bytes())
    for key in keys[:-1]:
        parent = parent[key]
    parent[keys[-1]] = "many"
    path.write_text(json.dumps(stored))
    with pytest.raises(FluinadError, match=rf"{name} is damaged: .*\.{keys[-1]}`"):
        read(layout)


def test_a_damaged_line_of_a_history_is_named_and_left_out(layout, caplog):
    lines = history(layout.model_dir)
    lines[1]["dev_sets"]["old"]["fi_low"] = "low"
    layout.history.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    assert [record.checkpoint for record in History(layout).records] == [0, 2]
    assert "line 2 of" in caplog.text
    assert "fi_low" in caplog.text


def test_a_record_is_read_as_it_was_written(layout):
    record = replace(History(layout).records[-1], checkpoint=9, stop="plateau")
    History(layout).add(record)
    read = History(layout).get(9)
    assert read.to_dict() == record.to_dict() == history(layout.model_dir)[-1]
    assert read.against_parent and read.probes.kinds and read.flags["fi"].dtype == bool


def test_stored_policies_can_be_given_to_another_run(layout):
    Settings(StopPolicy(rules="risen", patience=4.0), SelectPolicy(keep=2)).write(layout)
    stored = Settings.read(layout)
    given = GivenPolicies(stored.stop, stored.select).for_run(layout, resuming=False)
    assert (given.stop.rules, given.stop.patience, given.select.keep) == (("risen",), 4, 2)
