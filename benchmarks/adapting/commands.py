"""Running the commands that a user would, with their output kept in a log."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(folder, *command):
    """Returns the standard output. Status 1 is a verdict, and no failure."""
    words = list(map(str, command))
    if words[0] == "fluinad":
        words[:1] = [sys.executable, "-m", "fluinad_monitor"]
    with (folder / "log").open("a") as log:
        done = subprocess.run(words, stdout=subprocess.PIPE, stderr=log, text=True)
        log.write(done.stdout)
    if done.returncode not in (0, 1):
        sys.exit(f"{' '.join(words)} failed; see {folder / 'log'}")
    return done.stdout


def as_json(folder, *command):
    return json.loads(run(folder, *command, "--format", "json"))


def released(folder, model, *flags):
    """The verdict with no --accept, and the folder of the weights that it is about."""
    done = first = as_json(folder, "fluinad", "release", model, *flags)
    if not done["model"]:
        accepting = [word for loss in done["losses"] for word in ("--accept", loss)]
        done = as_json(folder, "fluinad", "release", model, *flags, *accepting)
    return {"verdict": first["verdict"], "weights": done["weights"]}, done["model"]
