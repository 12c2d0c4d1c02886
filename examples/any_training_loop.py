"""The monitor in a training loop that is not Sockeye's.

The "model" stands in for yours: it gets more of the demo's synthetic sentences right for a while,
and then overfits. Run it as `python examples/any_training_loop.py FOLDER`, after `fluinad demo`.
"""

import random
import sys
from pathlib import Path

import fluinad_monitor as fluinad

work = Path(sys.argv[1] if len(sys.argv) > 1 else "fluinad-demo")
training_text, dev_text = work / "data/general.train.trg", work / "data/general.dev.trg"
memorised, references = (path.read_text().splitlines() for path in (training_text, dev_text))
rng = random.Random(1)


def translate_dev_set(step):
    error_rate = 0.04 + abs(step - 10) / 30
    return [rng.choice(memorised) if rng.random() < error_rate else line for line in references]


profile = fluinad.fit(training_text, work / "loop-profile", held_out=dev_text)
stop = fluinad.StopPolicy(rules=["risen"], patience=3)

with fluinad.Monitor(work / "loop", profile, references, stop=stop) as monitor:
    for step in range(1, 31):
        (weights := work / "loop/last.weights").write_text(f"the model at step {step}")
        update = monitor.update(step, translate_dev_set(step), weights=weights)
        print(f"step {step}: FI {update.result.fi_percent:.1f}%")
        if update.stop:
            print(f"stopping ({update.stop}); use step {update.selected}")
            break

print("its weights are kept in", fluinad.select(work / "loop").params)
