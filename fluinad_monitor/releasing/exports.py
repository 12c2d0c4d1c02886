"""Converting a released model to the format that serves it, and testing that conversion."""

import logging
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from fluinad_monitor.decisions.verdict import BETTER, SAME, UNDECIDED, Verdict, verdict_on
from fluinad_monitor.errors import FluinadError, describe, missing_extra
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.run.backend import Backend
from fluinad_monitor.run.translator import Translator
from fluinad_monitor.storage import move
from fluinad_monitor.trainers.command_backend import CommandBackend
from fluinad_monitor.trainers.huggingface.backend import HuggingFaceBackend
from fluinad_monitor.trainers.huggingface.served import ServedHuggingFace
from fluinad_monitor.trainers.marian.backend import MarianBackend
from fluinad_monitor.trainers.marian.served import ServedMarian
from fluinad_monitor.trainers.serving import SERVING_FILE, ServedTranslator, Serving

log = logging.getLogger(__name__)

_UNQUANTISED = "ctranslate2"
_QUANTISATIONS = {_UNQUANTISED: None, "ctranslate2:int8": "int8"}  # By the name of the format.
_CONVERTERS: dict[type[Backend], type[ServedTranslator]] = {
    HuggingFaceBackend: ServedHuggingFace,
    MarianBackend: ServedMarian,
}


@dataclass(frozen=True)
class Export:
    """The result of converting a released model to a serving format: its folder and a report."""

    form: str  # As `--export` names it.
    folder: Path | None  # Inside the model's folder, and relative to it. None if it was refused.
    account: str  # In whole sentences.


@dataclass(frozen=True)
class _TestedConversion:
    """A converted folder, and how it translates beside the release."""

    folder: Path
    evaluation: Evaluation
    verdict: Verdict

    @property
    def is_sound(self) -> bool:
        """Whether the conversion was judged, and has no significant loss."""
        return self.verdict.word in (SAME, BETTER)


def check_exports(forms: Sequence[str], backend: Backend) -> None:
    """Raise if an `--export` format is unknown, or the run's models cannot be converted to it."""
    for form in forms:
        if form not in _QUANTISATIONS:
            known = " and ".join(_QUANTISATIONS)
            raise FluinadError(f"--export {form}: there is no such format; the formats are {known}")
    if forms:
        _converter_of(backend)
        if not find_spec("ctranslate2"):
            raise missing_extra(f"--export {forms[0]}", "ctranslate2")


def make_exports(
    forms: Sequence[str],
    backend: Backend,
    model: Path,
    released: Evaluation,
    evaluate: Callable[[Translator], Evaluation],
    device: str | None = None,
) -> list[Export]:
    """Convert a model to CTranslate2 formats, keeping those that translate no worse than it.

    `model` is its folder, and `released` is its evaluation.

    CTranslate2 decodes on `device`, by default the CPU.
    """
    if not forms:
        return []
    with tempfile.TemporaryDirectory(".tmp", ".exports.", model) as scratch:
        conversions = _Conversions(_converter_of(backend), model, Path(scratch), device or "cpu")
        tested = {form: conversions.test(form, released, evaluate) for form in dict.fromkeys(forms)}
        exports = []
        for form, outcome in list(tested.items()):
            if isinstance(outcome, str):
                exports.append(Export(form, None, f"The {form} export is not written: {outcome}."))
            elif outcome.is_sound:
                exports.append(_keep(form, outcome, released, model))
            else:
                if _UNQUANTISED not in tested:
                    tested[_UNQUANTISED] = conversions.test(_UNQUANTISED, released, evaluate)
                exports.append(_refuse(form, outcome, tested[_UNQUANTISED], released))
    return exports


def _converter_of(backend: Backend) -> type[ServedTranslator]:
    writer = backend.writer if isinstance(backend, CommandBackend) else backend
    converter = _CONVERTERS.get(type(writer))
    if not converter:
        raise FluinadError(
            "--export needs a run of Hugging Face or Marian: CTranslate2 has no converter for this "
            "run's weights"
        )
    return converter


@dataclass(frozen=True)
class _Conversions:
    """The conversions of one model folder, each of which is made in `scratch`."""

    converter: type[ServedTranslator]
    model: Path
    scratch: Path
    device: str

    def test(
        self, form: str, released: Evaluation, evaluate: Callable[[Translator], Evaluation]
    ) -> _TestedConversion | str:
        """Convert the model and judge the conversion, or return the reason why that failed."""
        folder = self.scratch / form.replace(":", "-")
        log.info(f"converting the model to {form}")
        # The converters and the engine fail in many ways, and none of them may lose the release.
        try:
            self.converter.convert(self.model, folder, _QUANTISATIONS[form])
        except Exception as error:
            return f"the conversion failed, with {describe(error)[:200]}"
        try:
            translator = self.converter(folder, self.device)
            translator.name = f"the {form} export"
            evaluation = evaluate(translator)
        except Exception as error:
            return f"the converted model could not be tested, owing to {describe(error)[:200]}"
        return _TestedConversion(folder, evaluation, _verdict(evaluation, released))


def _verdict(export: Evaluation, released: Evaluation) -> Verdict:
    """A further dev set that is too small is no obstacle, since the user has accepted that."""
    verdict = verdict_on(export, released)
    obstacles = [
        obstacle
        for obstacle in verdict.obstacles
        if obstacle.dev_set == MAIN or not obstacle.is_too_little_text
    ]
    return replace(verdict, obstacles=obstacles)


def _keep(form: str, export: _TestedConversion, released: Evaluation, model: Path) -> Export:
    name, loader = export.folder.name, Serving.read(export.folder).loader
    move(export.folder, model / name)
    sentences = [
        f"The {form} export is written: {_bleu_beside(export, released)}.",
        *export.verdict.lines("the export", "the release", define_terms=False),
        f'In the model\'s folder, load it with `ctranslate2.{loader}("{name}")`, and take the '
        f"search and the prompt from its {SERVING_FILE}.",
    ]
    return Export(form, Path(name), " ".join(sentences))


def _refuse(
    form: str,
    export: _TestedConversion,
    unquantised: _TestedConversion | str,
    released: Evaluation,
) -> Export:
    sentences = [
        f"The {form} export is not written: {_bleu_beside(export, released)}.",
        *export.verdict.lines("the export", "the release", define_terms=False),
        _cause(export, unquantised, released),
    ]
    return Export(form, None, " ".join(filter(None, sentences)))


def _cause(
    export: _TestedConversion, unquantised: _TestedConversion | str, released: Evaluation
) -> str | None:
    """Whether conversion or quantisation did the harm, which the unquantised conversion tells."""
    if unquantised is export:
        if not export.verdict.losses:
            return None
        return "The conversion caused the loss, since nothing is quantised."
    unknown = "It is not known whether quantisation caused the loss, since without quantisation"
    if isinstance(unquantised, str):
        return f"{unknown} {unquantised}."
    figures = _bleu_beside(unquantised, released)
    if unquantised.is_sound:
        return (
            f"Quantisation caused the loss: without it, {figures}, and no loss is significant. "
            f"`--export {_UNQUANTISED}` writes that unquantised model."
        )
    if unquantised.verdict.word == UNDECIDED and not unquantised.verdict.losses:
        return f"{unknown} the export cannot be judged either."
    return f"The conversion caused the loss: it is there without quantisation too, and {figures}."


def _bleu_beside(export: _TestedConversion, released: Evaluation) -> str:
    ours, theirs = export.evaluation.results[MAIN].bleu, released.results[MAIN].bleu
    if ours is None or theirs is None:
        return "it has no BLEU, since there are no references"
    return f"its BLEU is {ours:.1f}, and the release's is {theirs:.1f}"
