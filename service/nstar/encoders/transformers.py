"""BERT and DINOv2 from safetensors, for models that are not published as ONNX.

Each takes one input and returns its last hidden states, (tokens, width). The weights are named
as Hugging Face's transformers saves them.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from nstar.arrays import Ints
from nstar.encoders.sources import EncoderError

Singles = NDArray[np.float32]


class _Transformer:
    model_type: str

    def __init__(self, weights: Path) -> None:
        self.config = config = json.loads(weights.with_name("config.json").read_bytes())
        is_plain = config["hidden_act"] == "gelu" and not config.get("use_swiglu_ffn")
        if config["model_type"] != self.model_type or not is_plain:
            raise EncoderError(f"its safetensors are not those of a plain {self.model_type} model")
        self._weights = {
            name.removeprefix(f"{self.model_type}."): np.asarray(values, np.float32)
            for name, values in load_file(weights).items()
        }
        self._layers = [f"encoder.layer.{i}" for i in range(config["num_hidden_layers"])]

    def _linear(self, name: str, x: Singles) -> Singles:
        weight = self._weights[f"{name}.weight"]
        return np.asarray(x @ weight.reshape(len(weight), -1).T + self._weights[f"{name}.bias"])

    def _norm(self, name: str, x: Singles) -> Singles:
        x = x - x.mean(axis=1, keepdims=True)
        x /= np.sqrt(np.square(x).mean(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        return np.asarray(x * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"])

    def _attention(self, layer: str, heads: str, x: Singles) -> Singles:
        query, key, value = (
            self._linear(f"{layer}.attention.{heads}.{part}", x)
            .reshape(len(x), self.config["num_attention_heads"], -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        logits = (query * query.shape[2] ** -0.5) @ key.swapaxes(1, 2)
        odds = np.exp(logits - logits.max(axis=2, keepdims=True))
        mixed = odds @ value / odds.sum(axis=2, keepdims=True)
        return self._linear(
            f"{layer}.attention.output.dense", mixed.swapaxes(0, 1).reshape(x.shape)
        )


def _gelu(x: Singles) -> Singles:
    """By tanh, which is within 0.001 of the exact form and far quicker."""
    return np.asarray(0.5 * x * (1 + np.tanh(0.7978845608 * x * (1 + 0.044715 * x * x))))


class Bert(_Transformer):
    model_type = "bert"

    def __call__(self, tokens: Ints) -> Singles:
        x = self._weights["embeddings.word_embeddings.weight"][tokens]
        x += self._weights["embeddings.position_embeddings.weight"][: len(tokens)]
        x += self._weights["embeddings.token_type_embeddings.weight"][0]
        x = self._norm("embeddings.LayerNorm", x)
        for layer in self._layers:
            x += self._attention(layer, "self", x)
            x = self._norm(f"{layer}.attention.output.LayerNorm", x)
            inner = _gelu(self._linear(f"{layer}.intermediate.dense", x))
            x += self._linear(f"{layer}.output.dense", inner)
            x = self._norm(f"{layer}.output.LayerNorm", x)
        return x


class Dinov2(_Transformer):
    model_type = "dinov2"

    def __init__(self, weights: Path, side: int) -> None:
        """For square images of `side` pixels."""
        from PIL import Image

        super().__init__(weights)
        self._patches = patches = side // self.config["patch_size"]
        first, *others = self._weights["embeddings.position_embeddings"][0]
        trained = self.config["image_size"] // self.config["patch_size"]
        planes = np.transpose(others).reshape(-1, trained, trained)
        resized = [
            np.array(Image.fromarray(plane).resize((patches, patches), Image.Resampling.BICUBIC))
            for plane in planes
        ]
        self._positions = np.vstack([first, np.reshape(resized, (len(planes), -1)).T])

    def __call__(self, pixels: Singles) -> Singles:
        """`pixels` is (side, side, 3)."""
        n, size = self._patches, self.config["patch_size"]
        patches = pixels.reshape(n, size, n, size, 3).transpose(0, 2, 4, 1, 3).reshape(n * n, -1)
        x = self._linear("embeddings.patch_embeddings.projection", patches)
        x = np.vstack([self._weights["embeddings.cls_token"][0], x]) + self._positions
        for layer in self._layers:
            attended = self._attention(layer, "attention", self._norm(f"{layer}.norm1", x))
            x += attended * self._weights[f"{layer}.layer_scale1.lambda1"]
            inner = _gelu(self._linear(f"{layer}.mlp.fc1", self._norm(f"{layer}.norm2", x)))
            outer = self._linear(f"{layer}.mlp.fc2", inner)
            x += outer * self._weights[f"{layer}.layer_scale2.lambda1"]
        return self._norm("layernorm", x)
