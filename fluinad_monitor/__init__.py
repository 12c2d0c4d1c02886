"""Find translations that read well and mean something else, while a model trains.

The names here are the public API. Everything else, in any submodule, may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import DevSet, FitOptions, SelectPolicy, StopPolicy, TrainOptions

if TYPE_CHECKING:
    from fluinad_monitor.actions.report import comparison_report, report
    from fluinad_monitor.actions.select import select, undo_selection
    from fluinad_monitor.actions.watch import watch
    from fluinad_monitor.monitor.monitor import Monitor, Update
    from fluinad_monitor.profiles.fitting import fit
    from fluinad_monitor.profiles.profile import Profile
    from fluinad_monitor.runs.selection import Selection
    from fluinad_monitor.scoring.comparison import System, compare
    from fluinad_monitor.scoring.files import score
    from fluinad_monitor.scoring.result import Result, Scored
    from fluinad_monitor.scoring.scorer import Scorer
    from fluinad_monitor.scoring.significance import Change
    from fluinad_monitor.toy.tour import demo
    from fluinad_monitor.trainers.sockeye.launch import train

# Imported on first use, so that the command line starts at once.
_MODULES = {
    "scoring.significance": ("Change",),
    "trainers.sockeye.launch": ("train",),
    "monitor.monitor": ("Monitor", "Update"),
    "actions.watch": ("watch",),
    "actions.report": ("comparison_report", "report"),
    "actions.select": ("select", "undo_selection"),
    "runs.selection": ("Selection",),
    "profiles.fitting": ("fit",),
    "profiles.profile": ("Profile",),
    "scoring.comparison": ("System", "compare"),
    "scoring.files": ("score",),
    "scoring.result": ("Result", "Scored"),
    "scoring.scorer": ("Scorer",),
    "toy.tour": ("demo",),
}

__all__ = [
    "Change", "DevSet", "FitOptions", "FluinadError", "Monitor", "Profile", "Result", "Scored",
    "Scorer", "SelectPolicy", "Selection", "StopPolicy", "System", "TrainOptions", "Update",
    "compare", "comparison_report", "demo", "fit", "report", "score", "select", "train",
    "undo_selection", "watch",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
