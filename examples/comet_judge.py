"""COMET as a judge. It needs sources, references, and in practice a GPU.

COMET pins old versions of transformers, numpy and protobuf, so give it an environment of its own:

    python -m venv comet
    comet/bin/pip install . 'unbabel-comet>=2.2.7' 'setuptools<81'
    cd examples
    ../comet/bin/fluinad score --hyp h --ref r --src s --judge comet_judge:judge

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
    """A score for each segment, or None for one whose source or reference is blank."""
    samples = {}
    for row, texts in enumerate(zip(sources, outputs, references, strict=True)):
        source, output, reference = texts
        if source and reference:
            samples[row] = {"src": source, "mt": output, "ref": reference}
    verdicts = [None] * len(outputs)
    if samples:
        prediction = _model().predict(list(samples.values()), batch_size=16, progress_bar=False)
        for row, score in zip(samples, prediction.scores, strict=True):
            verdicts[row] = min(max((score - WRONG) / (RIGHT - WRONG), 0), 1)
    elif not _model.cache_info().currsize:  # No earlier batch had both texts either.
        raise ValueError("COMET needs the sources and the references; give --src and --ref")
    return verdicts
