"""COMET as a judge. It needs `pip install unbabel-comet`, references, and in practice a GPU.

    cd examples
    fluinad score --hyp h --ref r --src s --judge comet_judge:judge

A segment whose score is 0.5 or less gets a `meaning` finding. COMET has no fixed scale, so look at
some flagged segments, and move RIGHT and WRONG until you agree with them.
"""

from functools import cache

from comet import download_model, load_from_checkpoint

MODEL = "Unbabel/wmt22-comet-da"
WRONG, RIGHT = 0.4, 0.9  # The scores that become 0 and 1.


@cache
def _model():
    return load_from_checkpoint(download_model(MODEL))


def judge(sources, outputs, references):
    rows = zip(sources, outputs, references, strict=True)
    samples = [
        {"src": source, "mt": output, "ref": reference} for source, output, reference in rows
    ]
    scores = _model().predict(samples, batch_size=16, progress_bar=False).scores
    return [min(max((score - WRONG) / (RIGHT - WRONG), 0), 1) for score in scores]
