"""The lines of code that translate with a released folder, for each toolkit."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.run.backend import Backend
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.text.schemes import NOT_SUBWORDS
from fluinad_monitor.trainers.command_backend import WEIGHTS
from fluinad_monitor.trainers.huggingface.backend import HuggingFaceBackend
from fluinad_monitor.trainers.huggingface.models import StoredModel
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.marian.backend import MarianBackend
from fluinad_monitor.trainers.marian.config import DECODER_CONFIG
from fluinad_monitor.trainers.sockeye.backend import SockeyeBackend
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder

_FILES = "< source.txt > translation.txt"
_IN_THIS_FOLDER = "Put one sentence on each line of `source.txt`, and run this in this folder."
_TRANSFORMERS = """\
import torch
from transformers import {loader}, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(".")
model = {loader}.from_pretrained(".", dtype="auto")


def translate(sentence):
    prompt = {prompt}
    ids = tokenizer(prompt, add_special_tokens={adds_special_tokens})["input_ids"]
{language}    inputs = torch.tensor([ids])
    output = model.generate(input_ids=inputs, attention_mask=torch.ones_like(inputs))[0]
    text = tokenizer.decode(
        output[{start}:], skip_special_tokens=True, clean_up_tokenization_spaces=False
    )
    return {answer}


with open("source.txt", encoding="utf-8") as sources:
    for line in sources:
        print(translate(line.strip()))"""


@dataclass(frozen=True)
class RunInstructions:
    """Advice and sample code for translating with a model folder, without fluinad-monitor."""

    advice: str  # Whole sentences, with any code in backticks.
    code: str = ""  # It runs in the folder, and translates `source.txt`. Empty if it is not known.
    language: str = "sh"


def usage_of(
    backend: Backend, folder: Path, options: ModelOptions, schemes: Sequence[str], factors: int
) -> RunInstructions:
    """Return advice and sample code for translating with a released model folder, as tested.

    `schemes` names the subwords of the run's text, and `factors` counts its source factors.
    """
    weights = backend.weights_in(folder).relative_to(folder)
    if options.command:
        usage = _by_command(options.command.line, weights)
    elif type(backend) in _TOOLKITS:
        usage = _TOOLKITS[type(backend)](folder, factors)
    else:
        usage = RunInstructions(
            f"Load the weights in `{weights}` with the toolkit that trained them."
        )
    subwords = [scheme for scheme in schemes if scheme not in NOT_SUBWORDS]
    if not subwords:
        return usage
    advice = (
        f"{usage.advice} The model reads and writes subwords ({', '.join(subwords)}): tokenise and "
        "cut the source exactly as the training text was, and join the subwords of the output."
    )
    return RunInstructions(advice, usage.code, usage.language)


def _by_command(line: str, weights: Path) -> RunInstructions:
    for quoted in (f'"{WEIGHTS}"', f"'{WEIGHTS}'"):
        line = line.replace(quoted, WEIGHTS)
    line = line.replace(WEIGHTS, f'"$PWD"/{shlex.quote(str(weights))}')
    advice = f"{_IN_THIS_FOLDER} It is the command that the model was tested with."
    return RunInstructions(advice, f"(\n{line}\n) {_FILES}")


def _sockeye(folder: Path, factors: int) -> RunInstructions:
    command = "python -m sockeye.translate --models . --use-cpu --input source.txt"
    advice = (
        f"{_IN_THIS_FOLDER} It needs Sockeye {SockeyeFolder(folder).version}. Leave out "
        "`--use-cpu` to translate on a GPU."
    )
    if factors:
        files = " ".join(f"factor{number}.txt" for number in range(1, factors + 1))
        command += f" --input-factors {files}"
        advice += f" The source factors go in `{files}`."
    return RunInstructions(advice, f"{command} --output translation.txt")


def _marian(folder: Path, factors: int) -> RunInstructions:
    advice = (
        f"{_IN_THIS_FOLDER} Leave out `--cpu-threads 1` to translate on a GPU. With pymarian, "
        "write `pymarian decode` in place of `marian-decoder`."
    )
    return RunInstructions(
        advice, f"marian-decoder --config {DECODER_CONFIG} --cpu-threads 1 {_FILES}"
    )


def _transformers(folder: Path, factors: int) -> RunInstructions:
    how, config = Prompting.read(folder), StoredModel(folder).config
    is_seq2seq = config.is_encoder_decoder
    loader = "AutoModelForSeq2SeqLM" if is_seq2seq else "AutoModelForCausalLM"
    if hasattr(config, "vision_config") and config.architectures:
        loader = config.architectures[0]  # An `Auto` class would give only its text model.
    parts = [how.prefix and repr(how.prefix), "sentence", how.suffix and repr(how.suffix)]
    language = ""
    if how.languages:
        token = f"[tokenizer.convert_tokens_to_ids({how.languages[0]!r})]"
        language = f"    ids = {f'ids + {token}' if how.is_language_last else f'{token} + ids'}\n"
    # The decoder's output starts with a token of its own, and then with any target language.
    start = 2 if how.languages and not how.is_language_last else 1
    ends_with_its_line = not (is_seq2seq or how.end_tokens)
    code = _TRANSFORMERS.format(
        loader=loader,
        prompt=" + ".join(filter(None, parts)),
        adds_special_tokens=how.adds_special_tokens,
        language=language,
        start=start if is_seq2seq else "len(ids)",
        answer='text.strip().split("\\n")[0]' if ends_with_its_line else '" ".join(text.split())',
    )
    advice = (
        f"{_IN_THIS_FOLDER} It needs transformers and PyTorch. Keep the prompt as it is, since the "
        "model was trained and tested with it."
    )
    return RunInstructions(advice, code, "python")


_TOOLKITS: dict[type[Backend], Callable[[Path, int], RunInstructions]] = {
    HuggingFaceBackend: _transformers,
    MarianBackend: _marian,
    SockeyeBackend: _sockeye,
}
