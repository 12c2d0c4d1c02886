"""Adding single characters to a saved tokenizer, as pieces of its own model.

`add_tokens` would not do: a token that it adds splits the word around it, and is decoded with
spaces. A new piece that is one unknown character changes how no other text is cut.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.storage import read_json, write_json
from fluinad_monitor.trainers.huggingface.library import PreTrainedTokenizerBase

_FAST_FILE = "tokenizer.json"
_SETTINGS = "tokenizer_config.json"


class FixedVocabularyError(FluinadError):
    """The error for a tokenizer that cannot be given more characters."""


@dataclass(frozen=True)
class NewPieces:
    """The characters added to a tokenizer's vocabulary, and the token ids moved to make room."""

    vocabulary: dict[str, int]  # As it was before.
    characters: dict[int, str]  # The character of each new id.
    moved: dict[int, int]  # The new id of any token that had to make room.

    @property
    def size(self) -> int:
        """How many rows an embedding now needs."""
        return 1 + max([*self.vocabulary.values(), *self.characters, *self.moved.values()])


def save_with_pieces(
    tokenizer: PreTrainedTokenizerBase, characters: Sequence[str], folder: Path
) -> tuple[NewPieces, NewPieces]:
    """Save a copy of a tokenizer to a folder, with new tokens for the given characters.

    Returns what was added to the source vocabulary, and what to the target vocabulary.
    """
    if "spm_target" in vars(tokenizer):
        tokenizer.save_pretrained(folder)
        return _extend_marian(tokenizer, characters, folder)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise FixedVocabularyError(f"a {type(tokenizer).__name__} cannot be given new pieces")
    tokenizer.save_pretrained(folder)
    pieces = _extend_fast(tokenizer, characters, folder / _FAST_FILE)
    # The files of the slow tokenizer would describe the vocabulary as it was.
    for name in set(tokenizer.vocab_files_names.values()) - {_FAST_FILE, _SETTINGS}:
        (folder / name).unlink(missing_ok=True)
    return pieces, pieces


def _extend_fast(
    tokenizer: PreTrainedTokenizerBase, characters: Sequence[str], file: Path
) -> NewPieces:
    stored, vocabulary = read_json(file), tokenizer.get_vocab()
    model = stored["model"]
    if model["type"] not in ("Unigram", "BPE"):
        raise FixedVocabularyError(f"a {model['type']} tokenizer cannot be given new pieces")
    forms = {
        form: symbol
        for symbol in _symbols(tokenizer, characters)
        for form in _forms(symbol, model)
        if form not in vocabulary
    }
    # Added tokens are numbered on from the model's own, so they must join those to keep their ids.
    by_id = {number: token for token, number in vocabulary.items()}
    first_new = max(by_id) + 1
    added = [by_id.get(n, f"<unused_{n}>") for n in range(len(model["vocab"]), first_new)]
    if model["type"] == "Unigram":
        rarest = min(score for _, score in model["vocab"])
        model["vocab"] += [[piece, rarest] for piece in (*added, *forms)]
    else:
        numbered = enumerate([*added, *forms], len(model["vocab"]))
        model["vocab"] |= {piece: number for number, piece in numbered}
    write_json(file, stored)
    return NewPieces(vocabulary, dict(enumerate(forms.values(), first_new)), {})


def _symbols(tokenizer: PreTrainedTokenizerBase, characters: Iterable[str]) -> list[str]:
    """The characters as they reach the tokenizer's model, once they have been normalised."""
    backend, text = tokenizer.backend_tokenizer, " ".join(characters)
    if backend.normalizer:
        text = backend.normalizer.normalize_str(text)
    if backend.pre_tokenizer:
        text = "".join(word for word, _ in backend.pre_tokenizer.pre_tokenize_str(text))
    return list(dict.fromkeys("".join(text.split())))


def _forms(symbol: str, model: Stored) -> list[str]:
    """The pieces that a symbol needs, since BPE may mark those that continue or end a word."""
    prefixes = dict.fromkeys(["", model.get("continuing_subword_prefix") or ""])
    suffixes = dict.fromkeys(["", model.get("end_of_word_suffix") or ""])
    return [prefix + symbol + suffix for prefix in prefixes for suffix in suffixes]


def _extend_marian(
    tokenizer: PreTrainedTokenizerBase, characters: Sequence[str], folder: Path
) -> tuple[NewPieces, NewPieces]:
    """Add the characters to a saved Marian tokenizer.

    Marian cuts each side with a SentencePiece model, and looks the pieces up in a vocabulary.
    """
    cut = tokenizer.spm_source.encode(list(characters), out_type=str)
    symbols = list(dict.fromkeys(symbol for pieces in cut for symbol in "".join(pieces)))
    for name in ("source.spm", "target.spm"):
        _extend_sentencepiece(folder / name, symbols)
    source = target = _extend_vocabulary(folder / "vocab.json", symbols, tokenizer.pad_token)
    if tokenizer.separate_vocabs:
        target = _extend_vocabulary(folder / "target_vocab.json", symbols, tokenizer.pad_token)
    settings = read_json(folder / _SETTINGS)
    added = settings.get("added_tokens_decoder", {})
    renumbered = {str(source.moved.get(int(n), n)): token for n, token in added.items()}
    write_json(folder / _SETTINGS, settings | {"added_tokens_decoder": renumbered})
    return source, target


def _extend_sentencepiece(file: Path, symbols: Sequence[str]) -> None:
    from sentencepiece import sentencepiece_model_pb2

    model = sentencepiece_model_pb2.ModelProto.FromString(file.read_bytes())
    known = {piece.piece for piece in model.pieces}
    rarest = min(piece.score for piece in model.pieces)
    for symbol in symbols:
        if symbol not in known:
            model.pieces.add(piece=symbol, score=rarest)
    file.write_bytes(model.SerializeToString())


def _extend_vocabulary(file: Path, symbols: Sequence[str], padding: str) -> NewPieces:
    """Add the symbols to a vocabulary file.

    Padding stays the last token if it is that, as CTranslate2's converter expects.
    """
    vocabulary: dict[str, int] = read_json(file)
    new = [symbol for symbol in symbols if symbol not in vocabulary]
    first_new, moved = max(vocabulary.values()) + 1, {}
    extended = dict(vocabulary)
    if vocabulary.get(padding) == first_new - 1:
        first_new -= 1
        moved[first_new] = extended[padding] = first_new + len(new)
    characters = dict(enumerate(new, first_new))
    write_json(file, extended | {symbol: number for number, symbol in characters.items()})
    return NewPieces(vocabulary, characters, moved)
