"""Translating with a Sockeye model, in Sockeye's own interpreter."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import Source
from fluinad_monitor.hook_files import hook_file
from fluinad_monitor.readers.subword_fit import refuse_misfit
from fluinad_monitor.run.backend import weights_identity
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.translator import ModelOptions, Translator
from fluinad_monitor.text.translation import Limits, Translation, at_forced_end
from fluinad_monitor.trainers.command import last_words
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder
from fluinad_monitor.trainers.sockeye.interpreter import python_for
from fluinad_monitor.trainers.sockeye.limits import SockeyeLimits

_BATCH_SIZE = 16  # The checkpoint decoder's, so that translations are those of the history.


class SockeyeTranslator(Translator):
    """A translator that keeps a Sockeye model loaded in a child process, and sends it batches."""

    def __init__(self, folder: SockeyeFolder, options: ModelOptions) -> None:
        super().__init__(folder.path)
        self._command = [python_for(folder, options.python), hook_file("translate.py")]
        self._command += ["--models", str(folder.path), "--batch-size", str(_BATCH_SIZE)]
        self._command += device_arguments(folder, options.device)
        self._process: subprocess.Popen[bytes] | None = None
        self._open, self._folder = ExitStack(), folder

    @property
    def limits(self) -> Limits:
        return SockeyeLimits.of_model(self._folder)

    def identity(self) -> object:
        if not self._folder.best.is_file():
            return None
        return weights_identity(settings_of(self._folder), [(self._folder.best, 1)])

    def refuse_other_subwords(self, sources: Sequence[Source]) -> None:
        lines = (source[0] for source in sources)
        refuse_misfit(self.name, SockeyeLimits.of_model(self._folder).source_tokens, lines)

    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        order = sorted(range(len(sources)), key=lambda index: -len(sources[index][0].split()))
        for start in range(0, len(order), _BATCH_SIZE):
            batch = order[start : start + _BATCH_SIZE]
            yield from zip(batch, self._ask([sources[index] for index in batch]), strict=True)

    def _ask(self, batch: Sequence[Source]) -> list[Translation]:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):  # Reading finds that it died.
            process.stdin.write(f"{json.dumps(batch)}\n".encode())
            process.stdin.flush()
        answer = process.stdout.readline()
        if not answer:
            status = process.wait()
            cause = last_words(self._errors) if status > 0 else f": it ended with status {status}"
            self.close()
            raise FluinadError(f"{self._command[0]} cannot translate with {self.name}{cause}")
        return [at_forced_end(*row) for row in json.loads(answer)]

    def _start(self) -> subprocess.Popen[bytes]:
        self._errors = self._open.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        pipe = subprocess.PIPE
        process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=self._errors)
        self._process = self._open.enter_context(process)
        self._open.callback(process.kill)
        return process

    def close(self) -> None:
        self._process = None
        with suppress(BrokenPipeError):
            self._open.close()


def settings_of(folder: SockeyeFolder) -> list[str]:
    """The checksums of a model folder's config and vocabularies, which affect its translations."""
    files = [*folder.path.glob("config"), *sorted(folder.path.glob("vocab.*"))]
    return list(map(checksum_of, files))


def device_arguments(folder: SockeyeFolder, device: str | None) -> list[str]:
    """Sockeye's command-line flags for translating on `cpu`, `cuda` or `cuda:N`.

    With None, the device is the one that the model was trained on.
    """
    trained = folder.arguments()
    if device == "cpu" or (device is None and trained.get("use_cpu")):
        return ["--use-cpu"]
    kind, _, number = (device or "cuda").partition(":")
    if kind != "cuda" or not (number or "0").isdigit():
        raise FluinadError(f"for Sockeye, --device is cpu, cuda or cuda:N, not {device!r}")
    if not folder.version.startswith(("1.", "2.")):
        return ["--device-id", number or str(trained.get("device_id", 0))]
    # Under MXNet, a number below 0 asks for so many free devices, and translating takes one.
    return ["--device-ids", number or str(max((trained.get("device_ids") or [-1])[0], -1))]
