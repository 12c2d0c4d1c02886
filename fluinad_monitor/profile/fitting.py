"""Building a profile."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.labels import model_kinds
from fluinad_monitor.metrics import declared_scores
from fluinad_monitor.metrics.fluency import FLUENCY_SCORES
from fluinad_monitor.models import lmplz
from fluinad_monitor.models.kind import Fitting
from fluinad_monitor.models.patterns import compiled
from fluinad_monitor.options import FitOptions, check_choice
from fluinad_monitor.profile.calibration import Calibration, anchor_costly_scores
from fluinad_monitor.profile.folder import Manifest, building, list_files
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.profile.suitability import check_references, with_checks_tried_on
from fluinad_monitor.progress import stages
from fluinad_monitor.readers.bilingual import (
    corpus,
    language_among,
    side_of,
    sides,
    with_references,
)
from fluinad_monitor.readers.lines import Paths, path_list
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.readers.training_text import TrainingText, read_held_out, read_training_text
from fluinad_monitor.storage import StrPath

log = logging.getLogger(__name__)


@public
def fit(
    target: StrPath,
    output: StrPath,
    *,
    source: StrPath | None = None,
    held_out: Paths = None,
    held_out_source: StrPath | None = None,
    options: FitOptions | None = None,
    device: str = "cpu",
) -> Profile:
    """Learn the models and thresholds that score translations, and save them as a profile.

    The profile is built in the folder `output`, from the target side of the training text.
    `source` adds the lexicon and xAM. `held_out` names references of the domain to be scored,
    which set the thresholds; without them, some training lines are kept out of the models for that.
    """
    options = options or FitOptions()
    check_options(options)
    if source:
        source, target = corpus(source, target)
    else:
        source = sides(None, target)[0]
        target = side_of(target, 1, alone=True)
    held_out_source, held_out = with_references(held_out_source, held_out)
    options = replace(options, language=options.language or language_among([target]))
    if held_out_source and not held_out:
        raise FluinadError("--held-out-source needs the references that go with it: add --held-out")
    if options.lm and not held_out and "fluency" not in options.thresholds:
        log.warning(
            "if your language model was trained on this text, the fluency threshold will be too "
            "high and FI too low; give --held-out references that it has not seen"
        )
    references, reader = path_list(held_out), Reader().expecting(options.scheme)
    unseen = read_held_out(references, held_out_source, options.seed, reader) if held_out else None
    with building(Path(output)) as draft:
        text = read_training_text(target, source, unseen, options)
        profile = _fit_models(Fitting(text, options, draft, device, _describe(text, options)))
        profile.metadata.write(draft, profile.signature)
    check_references(profile, text.held_out)
    return replace(profile, path=Path(output))


def check_options(options: FitOptions) -> None:
    """Validate the fluency score, text scheme, patterns and thresholds named for `fit`.

    `FitOptions` cannot check these itself, since it does not import the list of metrics.
    """
    check_choice("fluency", options.fluency, [*FLUENCY_SCORES, "strict"])
    Reader().expecting(options.scheme)
    compiled(options.verbatim)
    calibrated = [name for name, score in declared_scores().items() if score.calibrated]
    for name in options.thresholds:
        check_choice("threshold", name, ["fluency", "strict", "judge", *calibrated])


def _fit_models(fitting: Fitting) -> Profile:
    text, options = fitting.text, fitting.options
    wanted = [kind for kind in model_kinds() if kind.wanted(fitting)]
    supplied = [kind for kind in wanted if kind.supplied(options)]
    fitted = {kind.name: kind.fit(fitting) for kind in supplied}
    with stages(len(wanted) - len(supplied) + 1) as begin:
        for kind in wanted:
            if kind not in supplied:
                begin(kind.stage)
                fitted[kind.name] = kind.fit(fitting)
        begin("calibrating thresholds")
        manifest = Manifest(
            tokenizer=text.pipeline.tokenizer,
            source_tokenizer=text.source_pipeline.tokenizer,
            rules=text.pipeline.rules,
            source_rules=text.source_pipeline.rules,
            scheme=options.scheme,
            fluency=options.fluency,
            adequacy=options.adequacy,
            fm=options.fm,
            seed=options.seed,
            models={name: settings for name, (_, settings) in fitted.items()},
            own_thresholds={name: float(value) for name, value in options.thresholds.items()},
            calibration=Calibration(),
            files=list_files(fitting.folder),
            origin=fitting.origin,
        )
        loaded = {name: model for name, (model, _) in fitted.items()}
        profile = Profile.of(fitting.folder, manifest, loaded, fitting.device).calibrated_on(
            text.held_out
        )
        costly = anchor_costly_scores(profile.loaded_models, text.held_out, options.seed)
        profile = profile.with_calibration(profile.metadata.calibration | costly)
        return with_checks_tried_on(profile, text.held_out.pairs)


def _describe(text: TrainingText, options: FitOptions) -> dict[str, Any]:
    if not text.complete:
        models, advice = "models", "; with lmplz on the PATH, the language model takes them all"
        if options.lm or lmplz.available():
            models, advice = "word vectors", ""
        log.warning(
            f"the {models} use a seeded sample of {len(text.sample):,} of the {text.lines:,} "
            f"training lines (--max-tokens){advice}"
        )
    return {
        "training_lines": text.lines,
        "sampled": not text.complete,
        "sample_lines": len(text.sample),
        "sample_tokens": len(text.corpus.sentences.values),
        "calibration_lines": len(text.held_out.targets),
    }
