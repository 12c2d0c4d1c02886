"""What a report or a release is about: which model, which languages and which text."""

import os
from collections.abc import Sequence
from pathlib import Path

from babel import Locale

from fluinad_monitor.decisions.wording import listed
from fluinad_monitor.errors import FluinadError, printable
from fluinad_monitor.evaluation.record import PARENT
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.evaluation.system import System, comparison_of, main_segments
from fluinad_monitor.linguistics.language import language_of
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.next_steps.commands import users_training_text
from fluinad_monitor.profile import signature
from fluinad_monitor.profile.folder import Manifest
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.trainer import Trainer
from fluinad_monitor.trainers.huggingface.origin import LoadedFrom
from fluinad_monitor.trainers.huggingface.trainer import HuggingFace


def about_run(run: Run, made_of: str, tested_on: str) -> dict[str, str]:
    """Describe a run's model for a report's header: its weights, languages, training and test.

    The facts are keyed by their titles, and give no absolute path.
    """
    toolkit = "Hugging Face" if isinstance(run.trainer, HuggingFace) else run.trainer.name
    kind = "training run" if toolkit == Trainer.name else f"{toolkit} training run"
    source = _source_language(run) or ""
    facts = {
        "Model": f"{made_of or 'the release'} (from the {kind} '{run.layout.model_dir.name}')",
        "Languages": _languages(source, run.history.records[-1].result),
        "Training": _training(run),
        "Tested on": tested_on,
    }
    return {title: printable(fact) for title, fact in facts.items() if fact}


def about_systems(systems: Sequence[System]) -> dict[str, str]:
    """Describe a comparison for a report's header: its systems, languages and test text.

    The facts are keyed by their titles.
    """
    first, *others = names = [system.name for system in systems]
    files = [os.fspath(file) for file in comparison_of(systems[0]).files]
    texts = listed(Path(file).name for file in files if file not in names and os.path.isfile(file))
    sources = [segment.source for segment in main_segments(systems[0]) if segment.source]
    source = language_of(sources) if sources else None
    facts = {
        "Systems": f"{listed(others)}, compared with {first}" if others else first,
        "Languages": _languages(source or "", systems[0].result),
        "Tested on": f"{systems[0].result.segments:,} sentences{texts and f' ({texts})'}",
    }
    return {title: printable(fact) for title, fact in facts.items()}


def text_name(dev_set: str, result: Result, *, is_run: bool = True) -> str:
    """Label a dev set for charts and tables, as in "the main dev set (500 sentences)"."""
    if not is_run:
        return f"all {result.segments:,} test sentences"
    name = f"the dev set '{dev_set}'" if dev_set else "the main dev set"
    return f"{name} ({result.segments:,} sentences)"


def parent_of(run: Run) -> str | None:
    """Return the model that a run started from, as a path or as a name on the hub."""
    loaded = LoadedFrom.read(run.layout.parent)
    origin = run.trainer.parent_origin()
    if origin and origin.exists():
        return os.fspath(origin)
    return loaded.model if loaded else None


def _training(run: Run) -> str:
    files = users_training_text(run)
    text = f" on {listed(map(_last_parts, files))}" if files else ""
    parent = parent_of(run)
    if parent:
        name = _last_parts(parent, 3 if os.path.isfile(parent) else 2)
        return f"adapted from {name} (the parent){text}"
    if run.history.get(PARENT):
        return f"adapted from an earlier model (the parent){text}"
    return text.strip()


def _last_parts(path: object, count: int = 2) -> str:
    """Enough of a path to know it by. A name on the hub stays whole."""
    return "/".join(Path(str(path)).parts[-count:]).lstrip("/")


def _source_language(run: Run) -> str | None:
    try:
        settings = Manifest.read(run.layout.profile).models.get(LANGUAGES.name, {})
    except FluinadError:  # The run has no profile, or a damaged one, and its figures still stand.
        return None
    return settings.get("source")


def _languages(source: str, result: Result) -> str:
    names = Locale("en").languages
    codes = signature.split(result.signature).get(LANGUAGES.name, "").split("+")
    targets = listed(names.get(code, code) for code in codes if code != "unknown")
    if not targets:
        return "not identified"
    if not source:
        return f"into {targets}; the source language was not identified"
    return f"{names.get(source, source)} into {targets}, as detected in the text"
