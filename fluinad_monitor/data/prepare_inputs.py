"""Opening all that `prepare` is given besides the new text, and checking that it goes together."""

from collections.abc import Sequence
from pathlib import Path

from fluinad_monitor.comparing.probe import dev_rows
from fluinad_monitor.data.bitext import Bitext
from fluinad_monitor.data.model_text import Subwords
from fluinad_monitor.data.old_text import (
    given_dev_sets,
    given_old_text,
    parents_dev_sets,
    parents_old_text,
)
from fluinad_monitor.data.parent import Parent
from fluinad_monitor.data.prepare_request import PrepareRequest
from fluinad_monitor.data.rehearsal import OldShare, choose_share
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.probes.editing import Row
from fluinad_monitor.run.forecast import Forecast
from fluinad_monitor.text.translation import Limits
from fluinad_monitor.trainers.command import segmenter_of


class PrepareInputs:
    """The opened and checked inputs of `prepare`: parent model, old-domain text and dev sets.

    The dev sets are in the parent's subwords.
    """

    def __init__(self, request: PrepareRequest, text: Bitext, scratch: Path) -> None:
        self._request, self._factors = request, len(text.files) - 2
        self.old = given_old_text(
            request.old_source, request.old_target, request.old_source_factors
        )
        old_dev_sets = given_dev_sets(request.dev_sets)
        has_dev_set = request.src or request.ref
        dev = dev_rows([], request.src, request.ref, request.src_factors) if has_dev_set else []
        self.parent = Parent(request.parent, request.options, scratch) if request.parent else None
        run = self.parent.run if self.parent else None
        if run and not self.old:
            self.old = parents_old_text(run)
        self._check_old_text()

        self.dev_rows = self._in_subwords(dev, "the dev set")
        self.old_dev_sets = {
            name: self._in_subwords(rows, f"the dev set '{name}'")
            for name, rows in old_dev_sets.items()
        }
        if run and not self.old_dev_sets:
            self.old_dev_sets = parents_dev_sets(run)
        for rows in self.old_dev_sets.values():
            self._check_factors(len(rows[0]) - 2, "the parent's dev set")

    @property
    def limits(self) -> Limits:
        """The parent's vocabulary and length limits, with any characters gained by now."""
        return self.parent.limits if self.parent else Limits()

    @property
    def subwords(self) -> Subwords:
        """How text is cut into the parent's subwords."""
        return Subwords(self.limits, segmenter_of(self._request.segment))

    @property
    def needs_translations(self) -> bool:
        """Whether the parent has to translate old sources, which came without targets."""
        return bool(self.old and not self.old.has_targets and self._request.old_share != 0)

    def old_share(self, forecast: Forecast) -> OldShare:
        """The share of old-domain pairs to aim for, and why."""
        is_pretrained = bool(self.parent and self.parent.is_hugging_face)
        return choose_share(self._request.old_share, forecast, is_pretrained=is_pretrained)

    def _check_old_text(self) -> None:
        if self.old:
            self._check_factors(self.old.factors, f"the old text {self.old.name}")
        elif self._request.old_share:
            raise FluinadError("--old-share needs old-domain text; name it with --old-source")
        if self.needs_translations and not self.parent:
            raise FluinadError("--old-source needs --old-target, or a --parent to translate it")

    def _check_factors(self, count: int, name: str) -> None:
        if count != self._factors:
            raise FluinadError(
                f"{name} has {count} source factors, and the new text has {self._factors}; name "
                "each text's with --source-factor, --src-factor and --old-source-factor"
            )

    def _in_subwords(self, rows: Sequence[Row], name: str) -> list[Row]:
        if rows:
            self._check_factors(len(rows[0]) - 2, name)
            if not any(row[0].strip() for row in rows):
                raise FluinadError(f"every source sentence in {name} is empty")
        return list(self.subwords.applied(rows, name))
