"""Translating with a Hugging Face model from a folder or the hub."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from importlib.metadata import PackageNotFoundError, version

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import Source
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.translator import ModelOptions, Translator
from fluinad_monitor.text.schemes import NOT_SUBWORDS, SCHEMES
from fluinad_monitor.text.translation import Limits, Translation
from fluinad_monitor.trainers.huggingface.earlier_prompting import (
    EarlierPrompting,
    stored_dev_pairs,
)
from fluinad_monitor.trainers.huggingface.generation import Generator
from fluinad_monitor.trainers.huggingface.given_prompt import (
    given_prompting,
    is_multilingual,
    languages_of,
)
from fluinad_monitor.trainers.huggingface.limits import TokenizerLimits
from fluinad_monitor.trainers.huggingface.models import StoredModel, saved_by_the_callback
from fluinad_monitor.trainers.huggingface.prompting import Prompting

_FEWEST_MARKED_LINES = 3
_LEAST_MARKED_SHARE = 0.05  # Plain text can hold a stray mark.


class HuggingFaceTranslator(Translator):
    """A translator that runs a Hugging Face model from a folder or the hub.

    The model is prompted as in the run that made it, or else as the user says.

    A folder that the monitor exported searches as its generation config says, and in no other way.
    """

    def __init__(self, model: StoredModel, options: ModelOptions) -> None:
        import torch

        super().__init__(model.name)
        self._stored, self._options = model, options
        self._generator: Generator | None = None
        self._whole_sources: dict[str, str] = {}
        with model.naming_errors():
            like_run = _run_to_imitate(model, options)
            self._is_like_run = bool(like_run)
            self.how = like_run.stored if like_run else _prompting(model, options)
            run = like_run or EarlierPrompting.among(model.runs)
            if run:
                self.how, self._whole_sources = run.mend(self.how), run.whole_dev_sources()
            self._device = options.device or ("cuda" if torch.cuda.is_available() else "cpu")
            torch.empty(0, device=self._device)

    @property
    def limits(self) -> Limits:
        return TokenizerLimits(self._stored.tokenizer)

    def identity(self) -> object:
        asked = [asdict(self.how), self._whole_sources, list(self._options.languages)]
        return [self._stored.contents(), asked, environment(self._options)]

    def refuse_other_subwords(self, sources: Sequence[Source]) -> None:
        """Raise if the sources are in subwords, unless the model's run was trained on such text."""
        schemes = _subword_schemes([source[0] for source in sources])
        for run in self._stored.runs if schemes else ():
            schemes -= _subword_schemes([source for source, _ in stored_dev_pairs(run)])
        if schemes:
            raise FluinadError(
                f"{self.name} takes plain text, but these sources are cut into subwords "
                f"({min(schemes)}); translate the plain text with it, and give that file to "
                "`fluinad compare`"
            )

    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        if not (self._stored.prompting or self._is_like_run):
            self.refuse_other_subwords(sources)
        tokenizer = self._stored.tokenizer
        if not self._generator:
            self._generator = self._load()
        with self._stored.naming_errors():
            texts = (self._whole_sources.get(source[0], source[0]) for source in sources)
            prompts = [self.how.prompt(tokenizer, text) for text in texts]
            yield from self._generator.generate(prompts)

    def _load(self) -> Generator:
        model = self._stored.load().to(self._device)
        if self._is_like_run and self.how.generation is not None:
            whole = model.get_base_model() if self._stored.adapter else model
            whole.generation_config = type(whole.generation_config).from_dict(self.how.generation)
        prompting = self._stored.prompting
        target = prompting.languages[1] if prompting and prompting.languages else None
        return Generator(model, self._stored.tokenizer, self.how, own_target=target)

    def close(self) -> None:
        self._generator = None


def environment(options: ModelOptions) -> list[str | None]:
    """The chosen device and the versions of fluinad, transformers, torch and peft, as a list.

    Each of them can change a few translated words.
    """
    versions = []
    for package in ("fluinad-monitor", "transformers", "torch", "peft"):
        with suppress(PackageNotFoundError):
            versions.append(version(package))
    return [options.device, *versions]


def _prompting(model: StoredModel, options: ModelOptions) -> Prompting:
    stored, tokenizer = model.prompting, model.tokenizer
    if stored and not (options.languages and is_multilingual(tokenizer)):
        return stored
    if stored and stored.languages:
        return replace(stored, languages=languages_of(tokenizer, options.languages))
    return given_prompting(model.config, tokenizer, options)


def _run_to_imitate(model: StoredModel, options: ModelOptions) -> EarlierPrompting | None:
    """The prompting of the run `like_run`, if the model has no other and this one suits it.

    It suits a model of the run's own family and vocabulary, which has the same special tokens.
    """
    if not options.like_run or model.prompting or options.prompt is not None or options.languages:
        return None
    layout = Layout(options.like_run)
    run, saved = EarlierPrompting.among([layout]), saved_by_the_callback(layout)
    if not (run and saved):
        return None
    trained = StoredModel(saved[0], layout)
    families = {stored.config.get_text_config().model_type for stored in (model, trained)}
    vocabulary = model.tokenizer.get_vocab()
    if len(families) > 1 or not vocabulary.items() <= trained.tokenizer.get_vocab().items():
        return None
    prompt = run.stored.prompt(trained.tokenizer, "")
    needed = {*prompt.ids, *run.stored.end_tokens}  # The run may have added tokens.
    has_all = needed <= set(vocabulary.values()) and set(prompt.languages) <= vocabulary.keys()
    return run if has_all else None


def _subword_schemes(lines: Sequence[str]) -> set[str]:
    schemes = set()
    for scheme in SCHEMES:
        marked = sum(bool(scheme.mark.search(line)) for line in lines)
        share = max(scheme.share, _LEAST_MARKED_SHARE)
        if marked >= max(_FEWEST_MARKED_LINES, share * len(lines)):
            schemes.add(scheme.name)
    return schemes - NOT_SUBWORDS
