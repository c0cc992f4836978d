"""A sentence encoder. Texts go through it one by one, so that none affects another's vector."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nstar.arrays import Ints
from nstar.encoders.sources import loading, model_files, model_name

MOST_TOKENS = 1024  # of one text
MOST_CHARACTERS = 10 * MOST_TOKENS
USUAL_WINDOW = 256  # tokens, for a model that does not say what it was trained on
BATCH_CHARACTERS = 50_000  # about a second's work
CHARACTERS_PER_CALL = 30  # what a text costs beside its length


class Embedded(NamedTuple):
    vectors: NDArray[np.float32]  # (texts, length), each of length 1
    was_split: NDArray[np.bool_]  # longer than the model's window, so read in pieces
    was_cut: NDArray[np.bool_]  # not read to its end

    @classmethod
    def joined(cls, parts: Sequence["Embedded"]) -> "Embedded":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Runs of texts that take about equally long to embed."""
    start = work = 0
    for end, text in enumerate(texts, 1):
        work += min(len(text), MOST_CHARACTERS // 2) + CHARACTERS_PER_CALL
        if work >= BATCH_CHARACTERS or end == len(texts):
            yield texts[start:end]
            start, work = end, 0


class TextEncoder:
    def __init__(self, folder: Path, weights: Path) -> None:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        frame = self._tokenizer.encode("").ids
        self._opening, self._closing = frame[:-1], frame[-1:]
        window = _settings(folder / "sentence_bert_config.json").get("max_seq_length")
        self._window = (window or USUAL_WINDOW) - len(frame)
        pooling = _settings(folder / "1_Pooling" / "config.json")
        self._pooled = slice(1 if pooling.get("pooling_mode_cls_token") else None)
        self._model = _model(weights)
        self.embed(["A model that cannot run should fail here."])

    def embed(self, texts: Sequence[str]) -> Embedded:
        """A long text's vector is the mean of its pieces' vectors."""
        vectors, lengths = [], np.empty(len(texts), int)
        for i, text in enumerate(texts):
            tokens = self._tokenizer.encode(text[:MOST_CHARACTERS], add_special_tokens=False).ids
            lengths[i] = len(tokens)
            read = np.array(tokens[:MOST_TOKENS], np.int64)
            pieces = np.array_split(read, max(-(-len(read) // self._window), 1))
            vector = np.mean([self._vector(piece) for piece in pieces], axis=0)
            vectors.append(vector / np.linalg.norm(vector))
        was_cut = (lengths > MOST_TOKENS) | [len(text) > MOST_CHARACTERS for text in texts]
        return Embedded(np.array(vectors, np.float32), lengths > self._window, was_cut)

    def _vector(self, piece: Ints) -> Any:
        tokens = np.array([*self._opening, *piece, *self._closing], np.int64)
        return self._model(tokens)[self._pooled].mean(axis=0)


@cache
def text_encoder(setting: str) -> TextEncoder:
    files = model_files(setting)
    with loading(model_name(setting).partition("@")[0]):
        return TextEncoder(*files)


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _model(weights: Path) -> Callable[[Ints], Any]:
    """From one text's tokens to their hidden states."""
    if weights.suffix == ".safetensors":
        from nstar.encoders.transformers import Bert

        return Bert(weights)
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the cores are shared out by batch
    session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]

    def run(tokens: Ints) -> Any:
        ones = np.ones((1, len(tokens)), np.int64)
        inputs = {"input_ids": tokens[None], "attention_mask": ones, "token_type_ids": 0 * ones}
        return session.run(None, {name: inputs[name] for name in names})[0][0]

    return run
