import pytest

from fluinad_monitor.cli import train
from fluinad_monitor.cli.parsing import Parser, parse_with_config
from tests.toy_task import write


def parse(*arguments):
    train.add_arguments(parser := Parser())
    return vars(parse_with_config(parser, list(map(str, arguments)))) | {"config": None}


def test_a_config_file_equals_its_flags(tmp_path):
    lines = [
        "\ufeffstop: [risen, plateau]",
        "max_tokens: 5000",
        "prune: false",
        "threshold: {fluency: -0.9}",
        "max-forgetting: {news: 2}",
        "dev-set: {news: [a.de, [a.en, b.en]]}",
    ]
    flags = "--stop risen --stop plateau --max-tokens 5000 --no-prune --threshold fluency=-0.9"
    flags += " --max-forgetting news=2 --dev-set news a.de a.en,b.en"
    assert parse("--config", write(tmp_path / "c.yaml", lines)) == parse(*flags.split())


def test_flags_replace_the_files_values_and_sockeyes_arguments_pass_untouched(tmp_path):
    config = write(tmp_path / "c.yaml", ["stop: [risen]", "patience: 9", "margin: 2"])
    args = parse("--config", config, "--stop=plateau", "--patience", 3, "--", "--config", "x", "--")
    assert (args["rules"], args["patience"], args["margin"]) == (["plateau"], 3, 2)
    assert args["sockeye_args"] == ["--config", "x", "--"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pateince: 3", "unknown option 'pateince' (did you mean patience?)"),
        ("patience: soon", "invalid int value"),
        ("patience: 0", "at least 1"),
        ("patience: [1, 2]", "takes one value"),
        ("stop: target", "--target-fi"),
        ("recalibrate: perhaps", "true or false"),
        ("- a list", "option: value"),
        ("stop: [", "not valid YAML"),
    ],
)
def test_a_bad_config_is_refused_before_training(tmp_path, refusal, line, cause):
    assert cause in refusal(
        "train", "--config", write(tmp_path / "c.yaml", [line]), "--", "-o", "x"
    )


def test_sockeyes_arguments_before_the_dashes_get_a_hint(refusal):
    assert "go after --" in refusal("train", "--source", "x")


def test_a_config_file_can_hold_required_options(task, tmp_path, cli):
    lines = [
        f"target: {task.train_trg}",
        f"output: {tmp_path / 'p'}",
        f"held-out: [{task.dev_trg}]",
    ]
    assert cli("fit", "--config", write(tmp_path / "c.yaml", lines))[0] == 0
    assert (tmp_path / "p/profile.json").exists()
