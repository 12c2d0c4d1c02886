"""Writing the text to adapt a model on, so that it learns a new domain and keeps the old."""

from collections.abc import Sequence

from fluinad_monitor.data.bitext import Bitext
from fluinad_monitor.data.preparation import Preparation
from fluinad_monitor.data.prepare_request import PrepareRequest
from fluinad_monitor.data.prepared import Prepared
from fluinad_monitor.data.prepared_folder import PreparedFolder
from fluinad_monitor.errors import public
from fluinad_monitor.options import Command, DevSet
from fluinad_monitor.readers.lines import Paths
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath


@public
def prepare(
    source: StrPath,
    target: StrPath | None,
    output: StrPath,
    *,
    parent: StrPath | None = None,
    old_source: StrPath | None = None,
    old_target: StrPath | None = None,
    old_share: float | None = None,
    dev: int = 0,
    src: StrPath | None = None,
    ref: StrPath | None = None,
    dev_sets: Sequence[DevSet] = (),
    segment: str | Command | None = None,
    source_factors: Paths = None,
    src_factors: Paths = None,
    old_source_factors: Paths = None,
    encoder: StrPath | None = None,
    seed: int = 1,
    jobs: int = 1,
    python: StrPath | None = None,
    device: str | None = None,
    prompt: str | None = None,
    languages: Sequence[str] = (),
) -> Prepared:
    """Write the text on which to adapt the model `parent` to a new domain, in the folder `output`.

    The new text is `source` and `target`, or `source` alone if that file has both sides. It is
    cleaned, mixed with text of the old domain, and given pairs against the faults that the parent
    shows. A Hugging Face parent is copied, with any characters that it lacks.

    The old text is `old_source` and `old_target`, or else what a Sockeye or Marian parent was
    trained on. Without `old_target`, the parent translates the old sources. `old_share` is the
    share of the written pairs that are old, in place of the one that is chosen for you.

    The new domain's dev set is `src` and `ref`, or else `dev` pairs that are set apart. `dev_sets`
    are those of old domains, in place of the parent's own. `segment` is a shell command that cuts
    plain text into the parent's subwords. Each list of factors goes with the source of its name.
    `encoder` and `jobs` are as in `clean`, and the last four arguments as in `probe`.
    """
    request = PrepareRequest(
        source=source,
        target=target,
        output=output,
        parent=parent,
        old_source=old_source,
        old_target=old_target,
        old_share=old_share,
        dev=dev,
        src=src,
        ref=ref,
        dev_sets=dev_sets,
        segment=segment,
        source_factors=source_factors,
        src_factors=src_factors,
        old_source_factors=old_source_factors,
        encoder=encoder,
        seed=seed,
        jobs=jobs,
        options=ModelOptions(python=python, device=device, prompt=prompt, languages=languages),
    )
    text = Bitext.of(source, target, source_factors)
    folder = PreparedFolder(output, text.names, request.inputs)
    with folder.scratch() as scratch:
        return Preparation(request, text, folder, scratch).run()
