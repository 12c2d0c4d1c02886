import pytest
from click import Context

from fluinad_monitor.cli import train
from fluinad_monitor.cli.main import fluinad
from tests.toy_task import write

LAUGHS = "ref: [&a0 [x, x]" + "".join(f", &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(30)) + "]"


def parse(*arguments):
    values = train.command.make_context(
        "train", list(map(str, arguments)), Context(fluinad, **fluinad.context_settings)
    ).params
    return train.train_options(values), values["sockeye_args"]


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
    options, passed_on = parse(
        "--config", config, "--stop=plateau", "--patience", 3, "--", "--config", "x", "--"
    )
    assert (options.stop.rules, options.stop.patience, options.select.margin) == (
        ("plateau",),
        3,
        2,
    )
    assert passed_on == ("--config", "x", "--")


@pytest.mark.parametrize(
    "lines", [["stop: none", "max-forgetting: none"], ["stop: []", "max-forgetting: {}"]]
)
def test_a_config_file_can_lift_what_a_run_has_stored(tmp_path, lines):
    options, _ = parse("--config", write(tmp_path / "c.yaml", lines))
    assert (options.stop.rules, list(options.stop.arguments)) == ((), ["rules"])
    assert options.select.arguments == {"max_forgetting": {}}


def test_stop_none_overrides_a_files_rule_with_its_target(tmp_path):
    config = write(tmp_path / "c.yaml", ["stop: target", "target-fi: 5"])
    options, _ = parse("--config", config, "--stop", "none")
    assert (options.stop.rules, options.stop.target) == ((), None)


def test_values_keep_their_spelling(tmp_path):
    lines = ["language: no", "lm: 1.10", "ref: [007, on]", "vectors:", "encoder: null", "prune: no"]
    options, _ = parse("--config", write(tmp_path / "c.yaml", [*lines, "warmup: 0"]))
    fit = options.fit
    assert (fit.language, fit.lm, options.references) == ("no", "1.10", ("007", "on"))
    assert (fit.vectors, fit.encoder, fit.prune, options.stop.warmup) == (None, None, False, 0)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pateince: 3", "unknown option 'pateince' (did you mean patience?)"),
        ("patience: soon", "not a valid integer"),
        ("patience: 1\npatience: 2", "duplicate key"),
        ("max-tokens: 1000\nmax_tokens: 2000", "given twice"),
        ("threshold: {bleu: 1, bleu: 2}", "duplicate key"),
        ("dev-set: [news, a, b]", "name: [source, reference]"),
        ("ref: &loop [*loop]", "plain value"),
        pytest.param("ref: " + "[" * 5000 + "]" * 5000, "too deeply", id="deep"),
        pytest.param(LAUGHS, "plain value", id="aliases"),
        pytest.param("# " + "x" * 70_000, "limit", id="large"),
        ("patience: 0", "at least 1"),
        ("patience: [1, 2]", "takes one value"),
        ("stop: [none, risen]", "give it alone"),
        ("max-forgetting: [none, a=1]", "give it alone"),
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
