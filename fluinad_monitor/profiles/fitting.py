"""Building a profile."""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.metrics.fluency import FLUENCY_SCORES
from fluinad_monitor.models import kneser_ney, lmplz
from fluinad_monitor.models.encoder import Encoder
from fluinad_monitor.models.language_model import LanguageModel, import_model
from fluinad_monitor.models.learned_vectors import learn_vectors
from fluinad_monitor.models.lsi import fit_lsi
from fluinad_monitor.models.table import WordTable
from fluinad_monitor.models.vector_file import read_vectors
from fluinad_monitor.options import FitOptions, check_choice
from fluinad_monitor.profiles.calibration import Calibration
from fluinad_monitor.profiles.diagnosis import check_references
from fluinad_monitor.profiles.folder import Manifest, building, list_files
from fluinad_monitor.profiles.profile import Profile, open_models
from fluinad_monitor.profiles.progress import stages
from fluinad_monitor.profiles.training_text import TrainingText, read_held_out, read_training_text
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.corpus import Corpus
from fluinad_monitor.text.lines import Paths, path_list

log = logging.getLogger(__name__)

PRUNE_ABOVE_TOKENS = 1_000_000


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
    """Build a profile in the folder `output` from the target side of the training text.

    `source` adds xAM. `held_out` names references of the domain to be scored, which set the
    thresholds; without them, some training lines are kept out of the models for that.
    """
    options = options or FitOptions()
    check_choice("fluency", options.fluency, FLUENCY_SCORES)
    if held_out_source and not held_out:
        raise FluinadError("--held-out-source needs the references that go with it: add --held-out")
    if options.lm and not held_out and "fluency" not in options.thresholds:
        log.warning(
            "if your language model was trained on this text, the fluency threshold will be too "
            "high and FI too low; give --held-out references that it has not seen"
        )
    unseen = read_held_out(path_list(held_out), held_out_source, options.seed) if held_out else None
    with building(Path(output)) as draft:
        # All input is read before the slow work, so that a bad file fails at once.
        own_lm = LanguageModel(import_model(options.lm, draft), options.lm) if options.lm else None
        encoder = Encoder(os.fspath(options.encoder), device) if options.encoder else None
        text = read_training_text(target, source, unseen, options)
        corpus = Corpus.of(map(str.split, text.sample))
        if options.vectors:
            _own_vectors(os.fspath(options.vectors), corpus).save(draft, "vectors")
        origin = _describe_text(text, corpus, options)

        with stages(2 + (not options.vectors) + (not options.lm)) as begin:
            if not options.vectors:
                begin("learning word vectors")
                learn_vectors(corpus, options.seed).save(draft, "vectors")
            if not options.lm:
                begin("estimating the language model")
                origin["lm"] = _estimate(text, corpus, draft / "lm.arpa", options)
            begin("fitting LSI")
            _save_lsi(text, draft, options.seed)
            begin("calibrating thresholds")
            manifest = _manifest(text, options, encoder, draft, origin)
            models = open_models(draft, manifest, encoder, own_lm)
            profile = Profile(draft, manifest, models)._calibrated_on(text.held_out)
        profile.manifest.write(draft, profile.signature)
    check_references(profile, text.held_out.targets)
    return replace(profile, path=Path(output))


def _save_lsi(text: TrainingText, folder: Path, seed: int) -> None:
    fit_lsi(text.lsi_sides[-1:], seed)[0].save(folder, "lsi")
    if len(text.lsi_sides) == 2:
        source_half, target_half = fit_lsi(text.lsi_sides, seed)
        source_half.save(folder, "xlsi_source")
        target_half.save(folder, "xlsi_target")


def _manifest(
    text: TrainingText,
    options: FitOptions,
    encoder: Encoder | None,
    folder: Path,
    origin: dict[str, Any],
) -> Manifest:
    return Manifest(
        tokenizer=text.pipeline.tokenizer,
        source_tokenizer=text.source_pipeline.tokenizer,
        fluency=options.fluency,
        adequacy=options.adequacy,
        fm=options.fm,
        seed=options.seed,
        encoder={"name": encoder.name, "fingerprint": encoder.fingerprint()} if encoder else None,
        own_thresholds={name: float(value) for name, value in options.thresholds.items()},
        calibration=Calibration(),
        files=list_files(folder),
        origin=origin,
    )


def _describe_text(text: TrainingText, corpus: Corpus, options: FitOptions) -> dict[str, Any]:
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
        "sample_tokens": len(corpus.sentences.values),
        "calibration_lines": len(text.held_out.targets),
        "lm": {"file": Path(options.lm).name} if options.lm else None,
        "vectors": Path(options.vectors).name if options.vectors else "learned",
    }


def _own_vectors(name: str, corpus: Corpus) -> WordTable:
    is_hub_name = re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) and not os.path.exists(name)
    if os.path.isdir(name) or (is_hub_name and not re.search(r"\.[a-z]+2?$", name)):
        return Encoder(name).word_vectors(corpus.words)
    return read_vectors(name)


def _estimate(
    text: TrainingText, corpus: Corpus, path: Path, options: FitOptions
) -> dict[str, Any]:
    is_large = not text.complete or len(corpus.sentences.values) > PRUNE_ABOVE_TOKENS
    prune = is_large if options.prune is None else options.prune
    if use_lmplz := lmplz.available():
        lmplz.estimate(text.everything(), path, order=options.order, prune=prune)
    else:
        kneser_ney.estimate(corpus, path, order=options.order, prune=prune)
    lmplz.compile_in_place(path)
    return {
        "estimator": "lmplz" if use_lmplz else "built-in",
        "order": options.order,
        "pruned": prune,
        "sampled": not (text.complete or use_lmplz),
    }
