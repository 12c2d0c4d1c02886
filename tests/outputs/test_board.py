"""The event files, as a real TensorBoard serves and draws them."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary

import fluinad_monitor as fluinad
from fluinad_monitor.outputs import board
from fluinad_monitor.outputs.event_file import frame, read_frames
from tests.sockeye_runs import wait_for


@contextmanager
def tensorboard(folder, log):
    command = [sys.executable, "-m", "tensorboard.main", "--logdir", folder, "--port", "0"]
    command += ["--host", "127.0.0.1", "--load_fast", "false", "--reload_interval", "1"]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as server:
        try:
            url = wait_for(lambda: re.search(r"http://127.0.0.1:\d+", log.read_text()))[0]
            wait_for(lambda: get(url, "scalars/tags"))
            yield url
        finally:
            server.kill()


def get(url, route):
    with urlopen(f"{url}/data/plugin/{route}") as response:
        return json.load(response)


def points(url):
    served = get(url, "scalars/scalars?run=tensorboard/fluinad&tag=fluinad/fi_percent")
    return [(step, round(value, 1)) for _, step, value in served]


@pytest.fixture(scope="module")
def url(run):
    with tensorboard(run, run.with_name("tensorboard.log")) as url:
        yield url


def test_curves_histograms_and_texts_are_served(url):
    assert points(url) == [(0, 50), (1, 16.7), (2, 5.8)]
    tags = {
        kind: sorted(get(url, f"{kind}/tags")["tensorboard/fluinad"])
        for kind in ("scalars", "histograms", "text")
    }
    headline = ["bleu", "critical_percent", "fi_percent", "fluent_percent", "inadequate_percent"]
    assert {f"fluinad/{name}" for name in headline} <= set(tags["scalars"])
    assert {"fluinad/more/bvss", "fluinad/more/amfm", "fluinad/more/fi_low"} <= set(tags["scalars"])
    assert len(tags["histograms"]) == 3
    texts = "checks_off critical flagged selection signature stop terms what_is_missed"
    assert tags["text"] == [f"fluinad/text/{name}" for name in texts.split()]


def test_it_opens_on_the_main_curves_and_no_others(task, profile, tmp_path, page):
    folder = tmp_path / "run"
    with fluinad.Monitor(
        folder, profile, task.references, sources=task.sources, dev_sets={"old": task.references}
    ) as run:
        for step in range(3):
            run.update(step, task.output(30 - step), dev_sets={"old": task.output(10 * step)})
    # The first of Sockeye's tags and of Hugging Face's, which both sort before `fluinad`.
    trainers = [Summary.Value(tag=tag, simple_value=1) for tag in ("accuracy-val", "eval/loss")]
    event = Event(step=1, summary=Summary(value=trainers))
    (folder / "tensorboard/events.out.tfevents.1.trainer").write_bytes(frame(event))
    with tensorboard(folder, tmp_path / "log") as url:
        wait_for(lambda: len(get(url, "scalars/tags")) == 2)
        page.set_viewport_size({"width": 2400, "height": 2000})
        page.goto(url)
        expect(page.locator("metrics-card-group-toolbar")).to_have_count(5, timeout=60_000)
        expect(page.locator("card-view")).to_have_count(8)
        titles = ["FI %", "critical errors", "forgetting of 'old'"]
        titles += ["AM-FM", "BLEU", "BVSS", "fluent %", "terms kept"]
        expect(page.locator("card-view")).to_contain_text(titles, timeout=60_000)


def test_each_opening_curve_is_a_copy_even_of_steps_that_were_drawn_without_it(
    task, profile, tmp_path, monkeypatch
):
    def train(step):
        with fluinad.Monitor(tmp_path, profile, task.references) as monitor:
            monitor.update(step, task.output(30 - step))

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(board, "overview_curves", lambda records: [{}] * len(records))
        train(1)
    train(2)
    curves = defaultdict(list)
    for file in (tmp_path / "tensorboard/fluinad").iterdir():
        for event, _ in read_frames(file):
            for value in event.summary.value:
                curves[value.tag.partition("/")[2]].append((event.step, value.simple_value))
    assert [step for step, _ in curves["BLEU"]] == [1, 2]
    assert curves["BLEU"] == curves["bleu"]
    assert curves["BVSS (shared meaning)"] == curves["more/bvss"]
    assert curves["FI % (fluent but inadequate)"] == curves["fi_percent"]


def test_flagged_sentences_show_markup_as_text_and_new_ones_marked(url, page, markup):
    page.goto(f"{url}/#text")
    facts = re.compile(r"new: line 22, looping; risk")
    row = page.locator("tr", has_text="alert(1)").filter(has_text=facts).first
    expect(row).to_be_visible(timeout=60_000)
    cells = row.locator("td").all_inner_texts()
    assert facts.match(cells[0])
    assert cells[1] == f"- {markup}"
    assert markup[:30] in cells[3]  # The output is long, so its end is cut off.


def test_findings_are_shown_with_their_words_as_text(url, page):
    page.goto(f"{url}/#text")
    cell = page.locator("td", has_text="line 30,").first
    expect(cell).to_contain_text("negation: “never” added; tag: “<b>” added", timeout=60_000)


def test_the_interval_is_drawn_as_a_band(url, page):
    page.goto(f"{url}/#custom_scalars")
    band = page.locator("tf-custom-scalar-margin-chart-card path.area").first
    expect(band).to_have_attribute("d", re.compile(r"^M[-\d.]+,[-\d.]+L"), timeout=60_000)


def test_an_open_tensorboard_keeps_one_point_a_step_when_a_run_resumes(task, profile, tmp_path):
    def train(*steps, wrong):
        with fluinad.Monitor(tmp_path / "run", profile, task.references) as monitor:
            for step in steps:
                monitor.update(step, task.output(wrong))

    train(1, 2, 3, wrong=60)
    with tensorboard(tmp_path / "run", tmp_path / "log") as url:
        train(3, 4, wrong=12)
        wait_for(lambda: points(url)[-1:] == [(4, 10)], seconds=60)
        assert points(url) == [(1, 50), (2, 50), (3, 10), (4, 10)]


def test_a_checkpoint_adds_only_a_few_kilobytes(run):
    (file,) = (run / "tensorboard/fluinad").iterdir()
    assert file.stat().st_size / 3 < 12_000
