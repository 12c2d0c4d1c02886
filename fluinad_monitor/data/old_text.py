"""Finding the old domain's text: in the user's files, or in the folder of the parent's run."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from fluinad_monitor.data.bitext import Bitext
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.next_steps.commands import users_training_text
from fluinad_monitor.options import DevSet
from fluinad_monitor.probes.editing import Row
from fluinad_monitor.readers.bilingual import for_rewriting, sides, with_factors
from fluinad_monitor.readers.lines import (
    Paths,
    TrainerFile,
    check_rereadable,
    path_list,
    read_parallel,
)
from fluinad_monitor.run.evaluation_sets import further_sets, validation_rows
from fluinad_monitor.run.run import Run
from fluinad_monitor.storage import StrPath

OLD = "old"  # The name of the dev set that shows forgetting.


@dataclass(frozen=True)
class OldText:
    """A corpus of the old domain, which the parent model already knows. It may lack targets."""

    text: Bitext
    has_targets: bool  # Otherwise its rows are a source and its factors.
    is_parents_own: bool  # Then it is in the parent's subwords and frames already.

    @property
    def name(self) -> str:
        """The path of the source file, for messages."""
        return os.fspath(self.text.files[0])

    @property
    def factors(self) -> int:
        """The number of source factors."""
        return len(self.text.files) - 1 - self.has_targets


def given_old_text(
    source: StrPath | None, target: StrPath | None, factors: Paths
) -> OldText | None:
    """Open the old-domain corpus named by `--old-source` and `--old-target`, or return None."""
    source, target = sides(source, target)
    if not source:
        if target or factors:
            raise FluinadError("--old-target and --old-source-factor go with --old-source")
        return None
    files = for_rewriting([source, *path_list(factors), *path_list(target)])
    check_rereadable(files)
    # This also names a file that cannot be read, before any long work.
    if not any(row[0].strip() for row in read_parallel(files)):
        raise FluinadError(f"every source sentence in --old-source {source} is empty")
    return OldText(Bitext(files), has_targets=bool(target), is_parents_own=False)


def parents_old_text(run: Run) -> OldText | None:
    """Open the corpus that the parent model was trained on, or return None if it is not found."""
    files = users_training_text(run)
    factors = run.trainer.training_factors() if files else None
    if not files or factors is None or not all(map(os.path.isfile, factors)):
        return None
    read_as_trained = [TrainerFile(file, warned=True) for file in (files[0], *factors, files[1])]
    return OldText(Bitext(read_as_trained), has_targets=True, is_parents_own=True)


def given_dev_sets(dev_sets: Sequence[DevSet]) -> dict[str, list[Row]]:
    """Read the old-domain dev sets given as `--dev-set`, by name, with their first reference."""
    rows_by_name = {}
    for dev_set in dev_sets:
        sources, references = with_factors(dev_set.source, dev_set.references)
        if dev_set.name in rows_by_name or not references:
            raise FluinadError("each --dev-set needs a name of its own, a source and a reference")
        rows_by_name[dev_set.name] = list(read_parallel(for_rewriting([*sources, references[0]])))
    return rows_by_name


def parents_dev_sets(run: Run) -> dict[str, list[Row]]:
    """Read the dev sets that the parent model was tested on in its own training, by name."""
    rows_by_name = {}
    for name, text in further_sets(run.layout).items():
        if text.sources and text.references:
            pairs = zip(text.sources, text.references[0], strict=True)
            rows_by_name[name] = [(*source, reference) for source, reference in pairs]
    with suppress(FluinadError):  # A model folder need not have come with its dev set.
        return {_free_name(rows_by_name): validation_rows(run.trainer), **rows_by_name}
    return rows_by_name


def _free_name(taken: Iterable[str]) -> str:
    names = (OLD if number == 1 else f"{OLD}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)
