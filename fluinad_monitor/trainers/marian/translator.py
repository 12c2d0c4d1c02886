"""Translating with a Marian model folder, by Marian's own decoder."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import Source
from fluinad_monitor.formats import Stored
from fluinad_monitor.hook_files import hook_file
from fluinad_monitor.readers.subword_fit import refuse_misfit
from fluinad_monitor.run.backend import weights_identity
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.translator import Translator
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.translation import Translation
from fluinad_monitor.trainers.interpreter import cause_of_failure, run_python
from fluinad_monitor.trainers.marian.config import DecoderConfig, is_on
from fluinad_monitor.trainers.marian.vocabulary import SENTENCEPIECE, MarianLimits, marian_limits

NO_DECODER = (
    "Marian's decoder was not found; name an interpreter that has pymarian with --python, or put "
    "`marian-decoder` or `pymarian` on the PATH"
)
_HOOK = "marian_decoder.py"
_PATHS = ("relative-paths", "models", "vocabs")
_MOST_THREADS = 4  # Each has a workspace of its own.
_ERROR = re.compile(r"Error: (.+)")  # Marian follows it with its call stack.


def find_decoder(python: StrPath | None) -> list[str] | None:
    """The command line that starts Marian's decoder, or None if no decoder is installed.

    `python` may be meant for another toolkit, so it is refused only if nothing else will do.
    """
    fault = _why_no_pymarian(os.fspath(python)) if python else None
    if python and not fault:
        return [os.fspath(python), hook_file(_HOOK)]
    if find_spec("pymarian"):
        return [sys.executable, hook_file(_HOOK)]
    for program, *words in (["marian-decoder"], ["pymarian", "decode"]):
        path = shutil.which(program)
        if path:
            return [path, *words]
    if fault:
        raise FluinadError(f"--python {python} cannot load pymarian: {fault}")
    return None


@cache
def _why_no_pymarian(python: str) -> str | None:
    done = run_python(python, hook_file(_HOOK), "--version")
    return cause_of_failure(done) if done.returncode else None


def decoder_settings(options: Stored, vocabularies: Sequence[Path]) -> object:
    """Marian's decoding options and vocabulary checksums, as JSON data that identifies a setup.

    A change in any of them may change the translations.
    """
    search = {name: str(value).lower() for name, value in options.items() if name not in _PATHS}
    return ["marian", sorted(search.items()), list(map(checksum_of, vocabularies))]


class MarianTranslator(Translator):
    """A translator that runs Marian's decoder on a model folder, with the folder's own settings."""

    def __init__(self, folder: Path, decoder: Sequence[str], device: str | None) -> None:
        super().__init__(folder)
        self._config = config = DecoderConfig.of(folder)
        self._command = [*decoder, "--config", str(config.file), "--quiet-translation"]
        self._command += _device_arguments(device)
        if not is_on(config.options.get("relative-paths")):  # They hold only where it was trained.
            self._command += ["--models", *map(str, config.models)]
            self._command += ["--vocabs", *map(str, config.vocabularies)]
        if not is_on(config.options.get("max-length-crop")):  # Or it leaves out a long line.
            self._command.append("--max-length-crop")

    @cached_property
    def limits(self) -> MarianLimits:
        lengths = map(self._config.number, ("max-length", "max-length-factor"))
        return marian_limits(self._config.vocabularies, *lengths)

    def identity(self) -> object:
        settings = decoder_settings(self._config.options, self._config.vocabularies)
        return weights_identity(settings, [(model, 1) for model in self._config.models])

    def refuse_other_subwords(self, sources: Sequence[Source]) -> None:
        config, lines = self._config, [source[0] for source in sources]
        vocabulary = self.limits.source_tokens
        is_cut_by_marian = config.vocabularies[0].suffix == SENTENCEPIECE
        if is_cut_by_marian and not is_on(config.options.get("no-spm-encode")):
            # It takes any whole word, and no piece of one.
            vocabulary = frozenset(" ".join(lines).replace("@@", "").replace("▁", "").split())
        refuse_misfit(self.name, vocabulary, lines)

    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        if not sources:
            return
        # Files, since Marian reads many batches before it writes, and logs as it goes.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as log:
            given.writelines(f"{source[0]}\n".encode() for source in sources)
            given.seek(0)
            count = 0
            with subprocess.Popen(
                self._command, stdin=given, stdout=subprocess.PIPE, stderr=log
            ) as process:
                assert process.stdout
                try:
                    for count, line in enumerate(process.stdout, 1):
                        if count <= len(sources):
                            yield (
                                count - 1,
                                Translation(line.decode(errors="replace").strip("\r\n")),
                            )
                except BaseException:
                    process.kill()
                    raise
            if process.returncode or count != len(sources):
                cause = _cause(log) if process.returncode else None
                cause = cause or f"it wrote {count:,} lines for {len(sources):,} sources"
                raise FluinadError(f"Marian cannot translate with {self.name}: {cause}")


def _cause(log: IO[bytes]) -> str | None:
    log.seek(0)
    text = log.read().decode(errors="replace")
    error = _ERROR.search(text)
    if not error:
        return text.strip().rpartition("\n")[2][:300]
    if re.search("cuda|curand", error[1], re.IGNORECASE):
        return f"{error[1][:300]}; without a GPU, give --device cpu"
    return error[1][:300]


def _device_arguments(device: str | None) -> list[str]:
    """Marian's flags for `cpu`, `cuda` or `cuda:N`, or with None for a GPU if there is one."""
    if device is None:
        device = "cuda" if shutil.which("nvidia-smi") else "cpu"
    if device == "cpu":
        return ["--cpu-threads", str(min(os.cpu_count() or 1, _MOST_THREADS))]
    kind, _, number = device.partition(":")
    if kind != "cuda" or not (number or "0").isdigit():
        raise FluinadError(f"for Marian, --device is cpu, cuda or cuda:N, not {device!r}")
    return ["--cpu-threads", "0", "--devices", number or "0"]
