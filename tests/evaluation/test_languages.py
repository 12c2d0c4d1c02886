import pytest

import fluinad_monitor as fluinad
from tests.toy_task import curve, write
from tests.two_languages import TwoLanguages, chinese

GERMAN = "Der Bauer füttert jeden Morgen eine Ziege in der Scheune, weil sie hungrig ist."
THAI = [
    "นักท่องเที่ยวที่มาเที่ยวที่นี่มักจะมาชมความงามของธรรมชาติและมาชิมอาหารท้องถิ่น",
    "การจัดการการศึกษาและการพัฒนาการทำงานของพนักงานเป็นงานของทางการ",
]


@pytest.fixture(scope="module", params=[True, False], ids=["tagged", "untagged"])
def mixed(request, task, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    two = TwoLanguages(task, folder, tags=request.param)
    source, target, dev_source, dev_target = two.files()
    held_out = {"held_out": dev_target, "held_out_source": dev_source}
    two.profile = fluinad.fit(target, folder / "profile", source=source, **held_out)
    two.is_tagged = request.param
    return two


def test_each_language_has_its_own_rate_and_thresholds(mixed, task):
    output = list(mixed.references)
    output[1:60:2] = map(chinese, task.output(60)[1:60:2])
    scored = fluinad.Scorer(mixed.profile.path, mixed.references, sources=mixed.sources).score(
        output
    )
    english, han = (scored.result.languages[code] for code in ("en", "zh"))
    assert (english.segments, english.inadequate_percent, english.bleu) == (60, 0, 100)
    assert han.inadequate_percent == 50
    assert scored.result.fi_percent == pytest.approx(han.fi_percent / 2) and han.fi_percent > 35
    assert english.thresholds["bleu"] != han.thresholds["bleu"]
    assert [(s["line"], s["language"]) for s in scored.segments[:3]] == [
        (1, "en"),
        (2, "zh"),
        (3, "en"),
    ]
    assert not scored.result.warnings


def test_another_of_the_models_languages_is_a_finding(mixed, task):
    output = [chinese(task.references[0]), task.references[1], *mixed.references[2:]]
    for references in (mixed.references, None)[: 1 + mixed.is_tagged]:
        scored = fluinad.Scorer(mixed.profile, references, sources=mixed.sources).score(output)
        found = [
            f["words"] for s in scored.segments for f in s["findings"] if f["kind"] == "language"
        ]
        assert found == [["zh", "en"], ["en", "zh"]]


def test_each_language_is_shown_everywhere(mixed, tmp_path, cli):
    with fluinad.Monitor(tmp_path, mixed.profile, mixed.references) as monitor:
        monitor.update(1, ["" if n % 4 == 1 else line for n, line in enumerate(mixed.references)])
    assert curve(tmp_path, "languages/zh/critical_percent") == [(1, 50)]
    assert curve(tmp_path, "languages/en/critical_percent") == [(1, 0)]
    assert fluinad.select(tmp_path).result.languages["zh"].critical_percent == 50
    assert fluinad.report(tmp_path, tmp_path / "report.html").exists()
    dev = mixed.files()[3]
    table = cli("score", "--profile", mixed.profile.path, "--hyp", dev, "--ref", dev)[1]
    starts = [row.split()[:2] for row in table.splitlines()]
    assert [start for start in starts if start[1:] == ["60"]] == [["en", "60"], ["zh", "60"]]


def test_references_in_a_language_that_the_profile_lacks_are_warned_of(mixed, profile):
    warnings = fluinad.Scorer(profile, mixed.references).score(mixed.references).result.warnings
    assert "some references are in the language zh" in warnings[0]


def test_the_wrong_language_is_a_finding_unless_the_reference_has_it_too(profile, task):
    other = "Eine Ziege wird vom Landwirt täglich gefüttert, und zwar ganz früh."
    scorer = fluinad.Scorer(profile, [task.references[0], other, task.references[0]])
    segments = scorer.score([GERMAN, GERMAN, "Xavier Zbigniew Quigley agrees."]).segments
    found = [[f["words"] for f in s["findings"] if f["kind"] == "language"] for s in segments]
    assert found == [[["de", "en"]], [], []]


@pytest.mark.parametrize(
    ("output", "loops"),
    [
        ("Ho-" * 30, True),
        ("a man is runn@@ " + "ing@@ " * 12, True),
        ("it is 1" + "0" * 60, True),
        ("n" + "o" * 40, True),
        ("hahaha, bananas in Mississippi cost 1000000000", False),
    ],
)
def test_a_loop_inside_a_token_is_a_loop(output, loops, profile):
    scorer = fluinad.Scorer(profile, ["the farmer laughs .", output])
    assert [s["looping"] for s in scorer.score([output, output]).segments] == [loops, False]


def test_ordinary_thai_is_no_loop(task, tmp_path, refusal):
    target = write(tmp_path / "th", [f"{THAI[n % 2]} {n}" for n in range(40)])
    source = write(tmp_path / "src", task.sources[:40])
    assert "--language" in refusal("fit", "--target", target, "-o", tmp_path / "profile")
    options = fluinad.FitOptions(language="tha_Thai")
    profile = fluinad.fit(target, tmp_path / "profile", source=source, options=options)
    scored = fluinad.Scorer(profile, sources=task.sources[:3]).score([*THAI, "ฉันไปตลาด" * 4])
    assert [segment["looping"] for segment in scored.segments] == [False, False, True]


def test_an_arpa_file_without_the_unknown_word_is_warned_of(profile, task, tmp_path, caplog):
    unigrams = ["-99\t<s>\t0", "-1\t</s>", "-1\tthe\t0"]
    for more in (["-3\t<unk>"], []):
        counts = f"ngram 1={len(unigrams + more)}\nngram 2=1\n"
        arpa = [
            "\\data\\",
            counts,
            "\\1-grams:",
            *unigrams,
            *more,
            "\n\\2-grams:\n-1\t<s> the\n\n\\end\\",
        ]
        options = fluinad.FitOptions(lm=write(tmp_path / "lm.arpa", arpa))
        fluinad.fit(task.dev_trg, tmp_path / "profile", options=options)
        assert ("no probability for <unk>" in caplog.text) == (not more)
