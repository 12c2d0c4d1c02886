"""A Sockeye model folder, as the rest of the monitor sees it."""

import filecmp
import logging
import os
import shlex
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.readers.lines import TrainerFile, read_parallel, row_key
from fluinad_monitor.run.adapting import StartingPoint, TrainingPlan, TrainingRecipe
from fluinad_monitor.run.backend import Backend
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.trainer import Mismatch, PolledTrainer, Saved, Texts
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import carry_out
from fluinad_monitor.text.translation import Limits
from fluinad_monitor.trainers.saved_paths import locate
from fluinad_monitor.trainers.sockeye.activity import Activity
from fluinad_monitor.trainers.sockeye.backend import SockeyeBackend
from fluinad_monitor.trainers.sockeye.best_link import BestLink
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder, params_name, read_yaml
from fluinad_monitor.trainers.sockeye.limits import SockeyeLimits
from fluinad_monitor.trainers.sockeye.own_bleu import mismatch
from fluinad_monitor.trainers.sockeye.params import saved_params
from fluinad_monitor.trainers.sockeye.recipe import sockeye_recipe
from fluinad_monitor.trainers.sockeye.selected_model import SelectedModel

log = logging.getLogger(__name__)


class Sockeye(PolledTrainer):
    """Finds the translations, weights, dev set and training text of a Sockeye training run.

    `arguments` are Sockeye's, for a training that has yet to write them to the run's folder.
    """

    name = "Sockeye"
    without_training_text = (
        "give `watch` --source and --target, or build a profile with `fluinad fit` and pass it as "
        "--profile"
    )
    larger_sample = (
        "start a new run and decode more with Sockeye's --decode-and-evaluate (-1 takes the "
        "whole validation set); Sockeye will not resume this one with another value"
    )

    def __init__(self, layout: Layout, arguments: Stored | None = None) -> None:
        super().__init__(layout)
        self.folder = SockeyeFolder(layout.model_dir)
        self.best_link = BestLink(layout)
        self._arguments = arguments
        self._activity = Activity(self.folder)

    def recognises_folder(self) -> bool:
        marks = ("decode.source.0", "decode.output.*", "params.[0-9][0-9][0-9][0-9][0-9]")
        if any(any(self.folder.path.glob(mark)) for mark in marks):
            return True
        if self.folder.version and self.folder.best.exists():  # A model, without its run.
            return True
        arguments = self.folder.arguments_file
        has_ours = arguments.is_file() and b"decode_and_evaluate:" in arguments.read_bytes()
        return has_ours or self._activity.is_running_here()

    def outputs(self) -> dict[int, Path]:
        return self.folder.outputs()

    def missing_outputs(self) -> list[int]:
        outputs = self.outputs()
        return [n for n in range(1, max(outputs, default=0)) if n not in outputs]

    def mismatch(self, step: int, lines: Sequence[str]) -> Mismatch | None:
        return mismatch(self.folder, step, lines)

    def decoded_text(self) -> Texts:
        return self.folder.source, self.folder.reference

    def decoded_factors(self) -> list[Path]:
        files = (self.folder.source.with_suffix(f".{factor}") for factor in count(1))
        return list(takewhile(Path.exists, files))

    def validation_text(self) -> Texts:
        given = self._arguments or self.folder.arguments()
        source = self._located(given.get("validation_source") or "")
        files = source, self._located(given.get("validation_target") or "")
        return files if self._arguments or all(map(os.path.isfile, files)) else self.decoded_text()

    def validation_factors(self) -> list[Path]:
        if self.validation_text() == self.decoded_text():
            return self.decoded_factors()
        given = self._arguments or self.folder.arguments()
        return [Path(self._located(file)) for file in given.get("validation_source_factors") or ()]

    def limits(self) -> Limits:
        return SockeyeLimits.of_model(self.folder)

    def starting_point(self) -> StartingPoint | None:
        if not self._arguments:
            return None
        return StartingPoint(SockeyeLimits.of_start(self._arguments), self._arguments["params"])

    def recipe(self, plan: TrainingPlan) -> TrainingRecipe | None:
        return sockeye_recipe(plan)

    def _located(self, saved: str) -> str:
        """A path that the run saved, as it is found from today's working directory."""
        if self._arguments or not saved or os.path.exists(saved):
            return saved
        output = os.path.join(self.folder.arguments().get("output") or "", "params")
        located = locate(saved, self.folder.path, output)
        return str(located) if located.exists() else saved

    def dev_lines(self, decoded: Sequence[Sequence[str]]) -> Sequence[int | None]:
        """Each decoded row's line in the user's dev set, by its text, since Sockeye shuffles."""
        lines_of_row = defaultdict[tuple[str, ...], deque[int]](deque)
        with suppress(FluinadError):
            files = self.validation_text()
            if files != self.decoded_text():
                rows = read_parallel([TrainerFile(file, warned=True) for file in files])
                for line, row in enumerate(rows, 1):
                    lines_of_row[row_key(row)].append(line)
        unclaimed = (lines_of_row[row_key(row)] for row in decoded)
        return [lines.popleft() if lines else None for lines in unclaimed]

    def training_text(self) -> Texts | None:
        given = self._arguments or self.folder.arguments()
        source, target = given.get("source"), given.get("target")
        prepared = given.get("prepared_data")
        if prepared:
            info = self._prepared_data_info(prepared)
            source = next(iter(info.get("sources", ())), None)
            target = info.get("target") or next(iter(info.get("targets", ())), None)
        return (self._located(source), self._located(target)) if source and target else None

    def training_factors(self) -> list[Path] | None:
        given = self._arguments or self.folder.arguments()
        of_source, of_target = given.get("source_factors"), given.get("target_factors")
        if given.get("prepared_data"):
            info = self._prepared_data_info(given["prepared_data"])
            of_source, of_target = info.get("sources", [])[1:], info.get("targets", [])[1:]
        return None if of_target else [Path(self._located(file)) for file in of_source or ()]

    def _prepared_data_info(self, folder: str) -> Stored:
        """Read the file in which `sockeye.prepare_data` names the text that it was given."""
        return read_yaml(Path(self._located(folder), "data.info"), as_strings=True)

    def has_ended(self) -> bool:
        given = self.folder.arguments()
        by_perplexity = given.get("optimized_metric") == "perplexity"
        if given.get("decode_and_evaluate") == 0 and by_perplexity:  # It will never translate.
            return True
        return self._activity.has_ended()

    def weights_path(self, step: int) -> Path:
        return self.folder.path / params_name(step)

    def saved_weights(self, steps: Collection[int]) -> dict[int, Saved]:
        return saved_params(self.layout, steps)

    def kept_name(self, step: int, weights: Path) -> str:
        return params_name(step)

    def parent_weights(self) -> Path | None:
        given = self.folder.arguments().get("params")
        return Path(self._located(given)) if given else None

    def backend(self, options: ModelOptions) -> Backend:
        return SockeyeBackend(self.folder, options)

    def best_step(self) -> int | None:
        linked = self.best_link.sockeyes_choice()
        if linked is not None:
            return linked
        return max(self.folder.best_so_far().values(), default=0) or None

    def apply(self, weights: Path, is_scored: Callable[[Path], bool]) -> None:
        """Make `weights` the ones that Sockeye translates with, as `select --apply` asks.

        Sockeye both translates with `params.best` and goes back to it in training. So the weights
        get a model folder of their own, and `params.best` points at them only where that cannot
        change how the run trains on.
        """
        if self._activity.is_running_here():
            raise FluinadError(
                "Sockeye is still training in this folder, and reloads from params.best while it "
                "trains; wait until it ends"
            )
        selected = SelectedModel(self.layout)
        selected.write(weights, is_scored)
        command = shlex.join(["sockeye-translate", "-m", str(selected.path)])
        log.info(f"`{command}` translates with the selected weights")
        if not self.folder.may_reload_best():
            self.best_link.apply(weights, is_scored)
            log.info(
                "the run's params.best now points at the selected weights too; "
                "`fluinad select --undo` takes that back"
            )
            return
        carry_out(self.best_link.undoing(is_scored))
        best = self.folder.best
        if not (best.is_file() and filecmp.cmp(best, weights, shallow=False)):
            log.warning(
                f"{best} stays Sockeye's own choice, because Sockeye goes back to it if this run "
                f"is resumed; translate with {selected.path}"
            )

    def undo(self, is_scored: Callable[[Path], bool]) -> bool:
        """Take `apply` back, and return whether there was anything to undo.

        `is_scored` says whether a file of weights is a copy that may be deleted.
        """
        moves = self.best_link.undoing(is_scored)
        carry_out(moves)
        had_selected = SelectedModel(self.layout).clear(is_scored)
        return had_selected or bool(moves)

    def would_reload_our_choice(self) -> bool:
        """Whether resumed training would reload weights that `select --apply` put in place.

        Only an earlier version of `select --apply` leaves a run like that.
        """
        return self.best_link.is_applied() and self.folder.may_reload_best()

    def restore_best(self, is_scored: Callable[[Path], bool]) -> None:
        """Point `params.best` at Sockeye's own choice again, if training would reload ours."""
        if self.would_reload_our_choice():
            log.warning(
                "params.best points at Sockeye's own choice again, in place of that of `fluinad "
                "select --apply`, because training reloads from it"
            )
            carry_out(self.best_link.undoing(is_scored))
