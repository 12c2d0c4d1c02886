"""The manual's commands are run, as a reader would run them after `make demo`.

A block marked `sh` is run. One marked `bash` needs a download or another trainer, so its `fluinad`
commands are only parsed.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml

from fluinad_monitor.cli.main import fluinad

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [text for language, text in found if language in languages]


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("configs", "examples"):
        shutil.copytree(ROOT / name, folder / name)
    (folder / "demo.txt").write_text(run(["fluinad", "demo"], folder))
    return folder


def test_the_demo_goes_from_prepare_to_a_better_model(checkout):
    printed = (checkout / "demo.txt").read_text()
    assert re.search("fluinad prepare .*fluinad train .*fluinad release .*BETTER", printed, re.S)
    failed, tests = re.search(r"released model loses one in (\d+) of (\d+)", printed).groups()
    assert int(failed) < int(tests) / 4


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda p: p.stem
)
def test_a_pages_commands_run_in_the_demos_folder(checkout, page):
    printed = run(["bash", "-ec", "".join(blocks(page, "sh"))], checkout / "fluinad-demo")
    assert re.findall("exit status .", printed) == re.findall("exit status \\d", page.read_text())


def test_the_python_example_runs(checkout):
    (program,) = blocks(ROOT / "docs/python.md", "python")
    assert "True unrelated" in run(["python", "-c", program], checkout / "fluinad-demo")


def test_the_example_of_any_training_loop_stops_and_keeps_weights(checkout):
    printed = run(["python", "examples/any_training_loop.py"], checkout)
    assert "stopping" in printed
    assert "fluinad/weights" in printed


def test_the_sockeye_examples_run_with_the_demos_text_and_model_in_place_of_the_real(checkout):
    demo = checkout / "fluinad-demo"
    (checkout / "data").mkdir()
    for part, own in (("train", "train"), ("dev", "dev"), ("test", "dev")):
        for language, side in (("de", "src"), ("en", "trg")):
            shutil.copy(demo / f"data/general.{own}.{side}", checkout / f"data/{part}.{language}")
    small = yaml.safe_load((demo / "general/args.yaml").read_text())
    (checkout / "configs/sockeye-small.yaml").write_text(
        yaml.safe_dump(small | {"checkpoint_interval": 100, "decode_and_evaluate": 100})
    )
    run(["examples/train_on_parallel_text.sh", "data", "de", "en", "runs/general", "2"], checkout)
    folders = ["runs/general", "runs/adapted"]
    run(["examples/adapt_to_new_domain.sh", "data", "de", "en", *folders, "2"], checkout)
    assert (checkout / "runs/adapted/model/release/params.best").is_file()


def test_the_commands_that_are_not_run_have_real_options():
    text = "".join(block for page in PAGES for block in blocks(page, "bash")).replace("\\\n", "")
    lines = re.findall(r"^(?:exec )?fluinad (.*)", text, re.M)
    assert lines
    for line in lines:
        name, *arguments = shlex.split(line, comments=True)
        command = fluinad.commands[name]
        assert isinstance(command.make_context(name, arguments), click.Context)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    assert page.parent == ROOT or f"(docs/{page.name})" in (ROOT / "README.md").read_text("utf-8")
