"""Find translations that read well and mean something else, while a model trains.

The names here are the public API. Everything else, in any submodule, may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import (
    Bilingual,
    Command,
    DevSet,
    FitOptions,
    OwnJudge,
    SelectPolicy,
    StopPolicy,
    TrainOptions,
)

if TYPE_CHECKING:
    from fluinad_monitor.actions.compare import compare
    from fluinad_monitor.actions.explain import explain
    from fluinad_monitor.actions.harden import Hardened, harden
    from fluinad_monitor.actions.probe import probe, write_probes
    from fluinad_monitor.actions.report import comparison_report, report
    from fluinad_monitor.actions.review import read_review, review
    from fluinad_monitor.actions.watch import watch
    from fluinad_monitor.diagnosis.cleaning import Cleaned, clean
    from fluinad_monitor.diagnosis.explanation import Explanation
    from fluinad_monitor.diagnosis.review import Review
    from fluinad_monitor.monitor.monitor import Monitor, Update
    from fluinad_monitor.profiles.fitting import fit
    from fluinad_monitor.profiles.profile import Profile
    from fluinad_monitor.releasing.blend import blend
    from fluinad_monitor.releasing.release import release
    from fluinad_monitor.releasing.result import Release
    from fluinad_monitor.releasing.select import select, undo_selection
    from fluinad_monitor.runs.blends import Blend
    from fluinad_monitor.runs.selection import Selection
    from fluinad_monitor.scoring.files import score
    from fluinad_monitor.scoring.gate import Gate, gate
    from fluinad_monitor.scoring.probing import Probed
    from fluinad_monitor.scoring.public import Scored, Scorer, System
    from fluinad_monitor.scoring.result import Result
    from fluinad_monitor.scoring.significance import Change
    from fluinad_monitor.toy.tour import demo
    from fluinad_monitor.trainers.huggingface.callback import HuggingFaceCallback
    from fluinad_monitor.trainers.marian.script import marian
    from fluinad_monitor.trainers.sockeye.launch import train

# Imported on first use, so that the command line starts at once.
_MODULES = {
    "scoring.significance": ("Change",),
    "trainers.sockeye.launch": ("train",),
    "monitor.monitor": ("Monitor", "Update"),
    "actions.watch": ("watch",),
    "actions.report": ("comparison_report", "report"),
    "releasing.select": ("select", "undo_selection"),
    "runs.selection": ("Selection",),
    "profiles.fitting": ("fit",),
    "profiles.profile": ("Profile",),
    "scoring.public": ("Scored", "Scorer", "System"),
    "actions.compare": ("compare",),
    "scoring.gate": ("Gate", "gate"),
    "actions.probe": ("probe", "write_probes"),
    "scoring.probing": ("Probed",),
    "actions.harden": ("Hardened", "harden"),
    "releasing.blend": ("blend",),
    "releasing.release": ("release",),
    "releasing.result": ("Release",),
    "runs.blends": ("Blend",),
    "actions.explain": ("explain",),
    "diagnosis.explanation": ("Explanation",),
    "actions.review": ("read_review", "review"),
    "diagnosis.review": ("Review",),
    "scoring.files": ("score",),
    "scoring.result": ("Result",),
    "diagnosis.cleaning": ("Cleaned", "clean"),
    "trainers.marian.script": ("marian",),
    "trainers.huggingface.callback": ("HuggingFaceCallback",),
    "toy.tour": ("demo",),
}

__all__ = [
    "Bilingual",
    "Blend",
    "Change",
    "Cleaned",
    "Command",
    "DevSet",
    "Explanation",
    "FitOptions",
    "FluinadError",
    "Gate",
    "Hardened",
    "HuggingFaceCallback",
    "Monitor",
    "OwnJudge",
    "Probed",
    "Profile",
    "Release",
    "Result",
    "Review",
    "Scored",
    "Scorer",
    "SelectPolicy",
    "Selection",
    "StopPolicy",
    "System",
    "TrainOptions",
    "Update",
    "blend",
    "clean",
    "compare",
    "comparison_report",
    "demo",
    "explain",
    "fit",
    "gate",
    "harden",
    "marian",
    "probe",
    "read_review",
    "release",
    "report",
    "review",
    "score",
    "select",
    "train",
    "undo_selection",
    "watch",
    "write_probes",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
