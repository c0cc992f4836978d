"""Where a model's files are: in a folder, or on Hugging Face at a pinned revision."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from nstar.errors import NstarError

ENGLISH = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
SHORT_NAMES = {
    "english": ENGLISH,
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "dinov2": "facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056",
}
# The first that a model has is used. Neither format can hold Python code.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")

_PINNED = re.compile(r"([\w.-]+/[\w.-]+)@([0-9a-f]{40})")


class EncoderError(NstarError):
    """The model cannot be had. Its message is a clause, which names no folder of the operator's."""


@cache
def model_name(setting: str) -> str:
    """NAME@REVISION, without the network. A folder's revision is a hash of its weights."""
    if pinned := _PINNED.fullmatch(SHORT_NAMES.get(setting, setting)):
        return pinned[0]
    folder, weights = model_files(setting)
    with loading(folder.name), weights.open("rb") as file:
        return f"{folder.name}@{hashlib.file_digest(file, 'sha256').hexdigest()[:40]}"


def model_files(setting: str, formats: tuple[str, ...] = WEIGHTS) -> tuple[Path, Path]:
    """The model's folder and its weights, downloaded if they are not in Hugging Face's cache."""
    pinned = _PINNED.fullmatch(SHORT_NAMES.get(setting, setting))
    folder = Path(setting).expanduser().resolve()
    if not pinned and not folder.is_dir():
        raise EncoderError("its setting is neither a folder nor NAME@COMMIT on Hugging Face")
    for weights in formats:
        if pinned:
            folder = _download(pinned[1], pinned[2], weights)
        if (folder / weights).is_file():
            return folder, folder / weights
    raise EncoderError(f"{pinned[1] if pinned else folder.name} has none of {', '.join(formats)}")


@contextmanager
def loading(name: str) -> Iterator[None]:
    """The libraries that read a model each have errors of their own, with no common parent."""
    try:
        yield
    except (NstarError, MemoryError):
        raise
    except Exception as error:
        raise EncoderError(f"{name} could not be loaded ({type(error).__name__})") from error


def _download(name: str, commit: str, weights: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            return Path(
                snapshot_download(name, revision=commit, allow_patterns=["*.json", weights])
            )
    except Exception as error:
        raise EncoderError(f"{name} could not be downloaded from Hugging Face") from error
