"""Writing a corpus again, with pairs mixed in that train the probes' failures away."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from fluinad_monitor.comparing.probe import dev_rows, probe
from fluinad_monitor.data.bitext import Bitext, write_row
from fluinad_monitor.data.hardening_step import PAIRS_TO_LEARN_FROM, editor_for, with_hardening
from fluinad_monitor.decisions.verdict import listed
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.formats import Stored
from fluinad_monitor.options import Command, check_jobs, check_range
from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.editing import EditableSide, Row
from fluinad_monitor.probes.hardening import Hardener
from fluinad_monitor.progress import counting
from fluinad_monitor.readers.bilingual import (
    line_breaks_in,
    sides,
)
from fluinad_monitor.readers.lines import Paths, path_list, read_parallel
from fluinad_monitor.readers.result_folder import ResultFolder, sentence_key, text_of
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.corpus import Sample
from fluinad_monitor.text.translation import Limits
from fluinad_monitor.trainers import translator_of
from fluinad_monitor.trainers.command import segmenter_of

SHARE = 0.3


@dataclass(frozen=True, kw_only=True)
class Hardened:
    """The result of `harden`: the corpus files written, and how many edited pairs were added."""

    source: Path
    target: Path
    source_factors: list[Path]
    pairs: int  # Those of the corpus that were written.
    added: int
    kinds: dict[str, int]  # How many of each were added.
    off: dict[str, str]  # Why a kind has none.
    in_dev_set: int = 0  # Pairs that were left out, since the folder's dev set has their sources.
    line_breaks: int = 0  # Those inside segments, which became spaces.
    weights: str | None = None  # Which weights of a monitored run it was made for.
    checkpoint: int | None = None  # Their number. An average or a blend has none.
    next_step: str | None = None
    next_command: list[str] | None = None  # Always None, since the command that trains is yours.

    def to_dict(self) -> Stored:
        """What `fluinad harden --format json` prints."""
        paths = {"source": str(self.source), "target": str(self.target)}
        return asdict(self) | paths | {"source_factors": list(map(str, self.source_factors))}


@public
def harden(
    source: StrPath,
    target: StrPath | None,
    output: StrPath,
    *,
    model: StrPath | Command | Probed | None = None,
    src: StrPath | None = None,
    ref: StrPath | None = None,
    share: float = SHARE,
    seed: int = 1,
    jobs: int = 1,
    segment: str | Command | None = None,
    source_factors: Paths = None,
    src_factors: Paths = None,
    python: StrPath | None = None,
    device: str | None = None,
    prompt: str | None = None,
    languages: Sequence[str] = (),
    checkpoint: int | None = None,
) -> Hardened:
    """Copy a corpus to the folder `output`, adding edited pairs that make a model more robust.

    Up to `share` new pairs are added for each pair of the corpus.

    With a `model`, or what `probe` found of one, the new pairs go to the kinds that it fails. No
    pair is made from its dev set, or from `src`. A dev set that an earlier call wrote to `output`
    stays out of the result. `jobs` is as in `clean`, and the rest as in `probe`.
    """
    check_range("share", share, 0, 10)
    check_jobs(jobs)
    if checkpoint is not None and (not model or isinstance(model, Probed)):
        raise FluinadError("--checkpoint names weights of the run that --for gives; add --for RUN")
    text, (src, ref) = Bitext.of(source, target, source_factors), sides(src, ref)
    files, folder = text.files, ResultFolder(output)
    paths = folder.places(text.names)
    folder.check(paths, [*files, *path_list(src), *path_list(ref)])
    folder.check_dev_set_stays(paths)
    training = _TrainingRows(text, folder.dev_sentences(paths))
    sample = Sample[Row](PAIRS_TO_LEARN_FROM, seed)
    sample.offer(counting(iter(training), "Sampling"))
    if not sample.offered:
        raise FluinadError(f"every pair is in the dev set in {output}; give -o another folder")
    editor = editor_for(sample.in_order(), segmenter_of(segment))
    obstacles = {kind.name: editor.why_off(kind) for kind in KINDS}
    off = {kind: why for kind, why in obstacles.items() if why}
    weights = {kind.name: kind.weight for kind in KINDS if kind.name not in off}

    dev, unknown = list(read_parallel([src])) if src else [], []
    limits = Limits()
    if model and not isinstance(model, Probed):
        dev = dev_rows([model], src, ref, src_factors)
        named = model
        options = ModelOptions(python=python, device=device, prompt=prompt, languages=languages)
        (model,) = probe(
            named,
            src=src,
            ref=ref,
            segment=segment,
            src_factors=src_factors,
            python=python,
            device=device,
            prompt=prompt,
            languages=languages,
            checkpoint=checkpoint,
        )
        with translator_of(named, options, checkpoint) as translator:
            limits = translator.limits
    probed = model if isinstance(model, Probed) else None
    if probed:
        weights, spared = _for_failures(weights, probed)
        off |= spared
        unknown = [piece for rate in probed.kinds.values() for piece in rate.unknown]
    shares = {kind: share * weight / sum(weights.values()) for kind, weight in weights.items()}
    lines = [row[0] for row in dev]
    sentences = list(map(EditableSide(lines).sentence, lines)) if lines else []
    hardener = Hardener(editor, sample.in_order(), shares, sentences, unknown, limits)

    rows, added = counting(iter(training), "Hardening", sample.offered), Counter[str]()
    with folder.writing([text_of("training", paths)]) as written:
        for row in with_hardening(rows, hardener, added, seed, jobs):
            write_row(written, row)
    lacking = {k.name: f"the corpus lacks {k.needs}" for k in KINDS if share and not added[k.name]}
    return Hardened(
        source=paths[0],
        target=paths[-1],
        source_factors=paths[1:-1],
        pairs=sample.offered,
        added=added.total(),
        kinds={kind.name: added[kind.name] for kind in KINDS if added[kind.name]},
        off=lacking | off,
        in_dev_set=training.left_out,
        line_breaks=line_breaks_in(files)[0],
        weights=probed.weights if probed else None,
        checkpoint=probed.checkpoint if probed else None,
        next_step=_after_hardening(paths, added.total()),
    )


def _after_hardening(paths: Sequence[Path], added: int) -> str:
    if not added:
        return "No pair was added, so training on this text would change nothing."
    return f"Train on {listed(map(str, paths))}, and then test the new model with `fluinad probe`."


@dataclass
class _TrainingRows:
    """A corpus without the pairs whose sources are among some dev sentences."""

    text: Bitext
    dev_sentences: set[str]
    left_out: int = 0  # In the last pass.

    def __iter__(self) -> Iterator[Row]:
        self.left_out = 0
        for row in self.text:
            if self.dev_sentences and sentence_key(row[0]) in self.dev_sentences:
                self.left_out += 1
            else:
                yield row


def _for_failures(
    weights: dict[str, float], probed: Probed
) -> tuple[dict[str, float], dict[str, str]]:
    """The weights of the kinds that data can cure, and why each other is spared.

    They grow with the root of the rate, since a rare fault still takes some data to learn.
    """
    if not probed.kinds:
        why = max(probed.off.values(), key=lambda reason: "count" in reason)
        raise FluinadError(f"{probed.name} has no probe rates to harden for ({why}); drop --for")
    curable, spared = {}, {}
    for kind, weight in weights.items():
        rate = probed.kinds.get(kind)
        if not rate:
            spared[kind] = f"the model could not be probed: {probed.off[kind]}"
        elif rate.failed > rate.vocabulary:
            curable[kind] = weight * math.sqrt((rate.failed - rate.vocabulary) / rate.probes)
        elif rate.failed:
            lacking = " ".join(rate.unknown[:12])
            spared[kind] = f"the model's failures lie in the vocabulary, which lacks {lacking}"
        else:
            spared[kind] = f"the model passes all {rate.probes} probes"
    return curable, spared
