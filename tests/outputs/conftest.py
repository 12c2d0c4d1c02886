import pytest

import fluinad_monitor as fluinad

MARKUP = "*a* _b_ | `c` </pre></script><script>alert(1)</script> <b>d</b> [e](f) &amp; \\"


@pytest.fixture(scope="module")
def markup():
    return MARKUP


@pytest.fixture(scope="module")
def run(task, tmp_path_factory):
    """Lines 1-20 are wrong at first, and lines 16-22 in the end. Lines 22 and 30 hold markup."""
    folder = tmp_path_factory.mktemp("runs")
    profile = task.fit(folder / "profile", fluinad.FitOptions(thresholds={"fluency": -9}))
    outputs = [task.output(60), task.output(20), task.output(7, start=15)]
    outputs[2][21] = " ".join([*[outputs[2][21]] * 4, MARKUP])
    outputs[2][29] = f"<b> never {outputs[2][29]}"
    sources = [*task.sources[:20], "مرحبا بالعالم، 你好", f"- {MARKUP}", *task.sources[22:]]
    stop = fluinad.StopPolicy(rules="target", target=15, patience=1, warmup=0)
    with fluinad.Monitor(
        folder / "<i>$run$", profile, task.references, sources=sources, stop=stop
    ) as monitor:
        for step, lines in enumerate(outputs):
            monitor.update(step, lines)
    return folder / "<i>$run$"
