"""Writing and loading Hugging Face model folders."""

from pathlib import Path

from fluinad_monitor.runs.backend import Backend, Shares
from fluinad_monitor.runs.checksums import checksum_of
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.translator import ModelOptions, Translator
from fluinad_monitor.trainers.huggingface.generation import Generator
from fluinad_monitor.trainers.huggingface.library import PreTrainedModel, PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.models import StoredModel, mixed
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.translator import HuggingFaceTranslator


class HuggingFaceBackend(Backend):
    """Model folders with the tokenizer and the prompting of one run."""

    can_average = True

    def __init__(self, run: Layout, options: ModelOptions) -> None:
        self._run, self._options = run, options

    def export(self, shares: Shares, folder: Path) -> None:
        """Its generation config is the run's, so that plain transformers decodes as we do."""
        weights, first = mixed(shares, self._run), StoredModel(shares[0][0], self._run)
        how = HuggingFaceTranslator(first, self._options).how
        config = Generator(weights, first.tokenizer, how).config(how.languages)
        save_model(weights, first.tokenizer, how, folder)
        config.to_json_file(folder / "generation_config.json")

    def weights_in(self, folder: Path) -> Path:
        return folder

    def load(self, folder: Path) -> Translator:
        return HuggingFaceTranslator(StoredModel(folder, self._run), self._options)

    def settings(self) -> object:
        prompting = checksum_of(self._run.prompting) if self._run.prompting.exists() else None
        return [prompting, self._options.prompt, list(self._options.languages)]


def save_model(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, how: Prompting, folder: Path
) -> None:
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    how.write(folder)
