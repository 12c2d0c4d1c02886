"""The critical label against minimal edits, TED's raters and translators' MQM ratings."""

import numpy as np

from benchmarks.validation.data import precision_recall_f1, score, show

EDITS = (
    "number",
    "negation",
    "name",
    "antonym",
    "gender",
    "addition",
    "name_removed",
    "phrase_removed",
)


def run(data):
    _edits(data)
    _rated(data)


def _ways(data, profile, rated, reference="ref"):
    """The flags of each way to score. A source counts only where a judge can read it."""
    texts = rated["mt"], rated[reference]
    checks = score(data.profile(profile), *texts)
    with_source = score(data.profile(profile), *texts, rated["src"])
    flags = {
        "FI": checks["fi"],
        "critical": checks["critical"],
        "critical or a hint": checks["critical"] | checks["hinted"],
        "critical, with the source": with_source["critical"],
        "critical or a hint, with the source": with_source["critical"] | with_source["hinted"],
    }
    if data.judge:
        judge = data.profile(f"{profile}+judge")
        flags["judge"] = score(judge, *texts)["critical"]
        if "judge_source" in judge.metadata.calibration.anchors:
            flags["judge, with the source"] = score(judge, *texts, rated["src"])["critical"]
    return flags


def _edits(data):
    rated, rows = data.part("minimal_edits"), []
    is_error = rated["error"] == "1"
    for way, flagged in _ways(data, "news", rated).items():
        caught = [100 * flagged[rated["kind"] == kind].mean() for kind in EDITS]
        rows.append([way, *caught, np.mean(caught), 100 * flagged[~is_error].mean()])
    title = (
        f"Percent caught of {is_error.sum()} critical edits, and of {(~is_error).sum()} right rows"
    )
    show(title, ["flagged by", *EDITS, "mean", "false alarms"], rows, 1)


def _rated(data):
    ted, mqm, rows = data.part("ted_fluency_adequacy"), data.part("mqm_ted"), []
    sets = [("TED", "ted", ted, ted["adequacy_label"] == "0", "ref_raw")]
    for pair, profile in (("zh-en", "ted"), ("en-de", "ted-de")):
        rated = {name: column[mqm["lp"] == pair] for name, column in mqm.items()}
        sets.append((f"MQM {pair}", profile, rated, rated["major_accuracy_error"] == "1", "ref"))
    for name, profile, rated, truth, reference in sets:
        for way, flagged in _ways(data, profile, rated, reference).items():
            agreement = precision_recall_f1(flagged, truth)[:2] if flagged.any() else [None, 0]
            rows.append([name, len(truth), 100 * truth.mean(), way, int(flagged.sum()), *agreement])
    headers = ["set", "segments", "errors %", "flagged by", "flagged", "precision", "recall"]
    show("The critical label against people's ratings", headers, rows, 1)
