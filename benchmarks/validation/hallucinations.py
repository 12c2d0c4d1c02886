"""Ranking the real hallucinations of Guerreiro, Voita and Martins (2023)."""

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_auc_score

from benchmarks.validation.data import precision_recall_f1, score, show

# AUROC on the whole corpus, from Dale et al. (2023).
PUBLISHED = {"COMET": (0.834, 0.877), "ALTI+": (0.849, 0.987), "LaBSE": (0.917, 0.985)}

SINGLES = ("bleu", "bvss_reference", "xam", "lexicon", "encoder_source", "judge_source")


def run(data):
    rated = data.part("hallucinations_de-en")
    truths = rated["hallucination"] == "1", rated["full_unsupport"] == "1"
    weights = np.where(truths[0] & bool(data.share), 1 / data.oversampling, 1)
    profiles = {"no download": "news"}
    profiles |= {"encoder": "news+encoder"} if data.encoder else {}
    profiles |= {"judge": "news+judge"} if data.judge else {}
    profiles |= {"encoder and judge": "news+both"} if data.encoder and data.judge else {}
    rankings, flags = {}, []
    for name, profile in profiles.items():
        profile = data.profile(profile)
        full = score(profile, rated["mt"], rated["ref"], rated["src"])
        bare = score(profile, rated["mt"], sources=rated["src"])
        (test,) = profile.standard(references=False).adequacy
        singles = [single for single in SINGLES if single in full]
        rankings |= {single: -full[single] for single in singles}
        rankings |= {f"risk, {name}": full["risk"], f"risk, {name}, no references": bare["risk"]}
        for label, scores in ((name, full), (f"{name}, no references", bare)):
            false_alarms = (
                profile.metadata.calibration.false_alarms[test] if scores is bare else None
            )
            any_kind, detached = (precision_recall_f1(scores["fi"], truth) for truth in truths)
            flags.append(
                [label, 100 * scores["fi"].mean(), *any_kind[:2], detached[1], false_alarms]
            )

    rows = [[f"{name}, published", *auroc, None, None] for name, auroc in PUBLISHED.items()]
    for name, ranking in rankings.items():
        auroc = [roc_auc_score(truth, ranking, sample_weight=weights) for truth in truths]
        rows.append(
            [name, *auroc, *(_precision_at_90(truth, ranking, weights) for truth in truths)]
        )
    headers = ["score", "AUROC any", "AUROC detached", "P at 90% R, any", "P at 90% R, detached"]
    show(
        f"Ranking {truths[0].sum()} hallucinations among {len(truths[0])} translations",
        headers,
        rows,
        3,
    )
    if data.share:  # These figures would be those of the sample, not of the set.
        return
    headers = [
        "FI by",
        "FI %",
        "P any",
        "R any",
        "R detached",
        "right news pairs called inadequate %",
    ]
    show(
        f"The FI flag on that set, where {100 * truths[0].mean():.1f}% hallucinate",
        headers,
        flags,
        1,
    )


def _precision_at_90(truth, ranking, weights):
    precision, recall, _ = precision_recall_curve(truth, ranking, sample_weight=weights)
    return precision[recall >= 0.9][-1]
