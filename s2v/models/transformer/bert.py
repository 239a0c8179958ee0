"""Rewrite a BERT checkpoint as a CTranslate2 encoder in int8, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from s2v.models.transformer.quantization import quantize_embeddings, quantize_linear

_EMBEDDING_ROWS_AT_ONCE = 8192


class _Checkpoint:
    """Reads a safetensors file's arrays, and copies them into CTranslate2's layers."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, name: str, rows: slice = slice(None)) -> Any:
        # Opened for each read: pages of a mapped file count as memory until it is closed.
        with safe_open(self._path, framework="numpy") as weights:
            return weights.get_slice(name)[rows]

    def fill_linear(self, layer: Any, *names: str) -> None:
        """Fill one linear layer from one of BERT's, or from several stacked."""
        weight = np.concatenate([self.read(f"{name}.weight") for name in names])
        quantized = quantize_linear(weight)
        layer.weight = quantized.weight
        layer.weight_scale = quantized.scale
        layer.bias = np.concatenate([self.read(f"{name}.bias") for name in names])

    def fill_norm(self, layer: Any, name: str) -> None:
        layer.gamma = self.read(f"{name}.LayerNorm.weight")
        layer.beta = self.read(f"{name}.LayerNorm.bias")


def convert(config_file: Path, weights_file: Path, output: Path) -> None:
    """Write the checkpoint into the folder `output`."""
    from ctranslate2 import specs

    config = json.loads(config_file.read_bytes())
    vocabulary_size = config["vocab_size"]
    checkpoint = _Checkpoint(weights_file)
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    _fill_word_embeddings(encoder.embeddings[0], checkpoint, vocabulary_size)
    # Every token has type 0, so that type's vector can be added to the positions once.
    positions = checkpoint.read("embeddings.position_embeddings.weight")
    token_types = checkpoint.read("embeddings.token_type_embeddings.weight")
    encoder.position_encodings.encodings = positions + token_types[0]
    checkpoint.fill_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        _fill_layer(layer, checkpoint, f"encoder.layer.{number}")

    model = specs.TransformerEncoderModelSpec(encoder)
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    # Tokens go in as ids, so the vocabulary only has to be of the right size.
    placeholders = [str(number) for number in range(vocabulary_size - 1)]
    model.register_vocabulary([*placeholders, "<unk>"])
    model.validate()
    model.save(str(output))


def _fill_word_embeddings(layer: Any, checkpoint: _Checkpoint, vocabulary_size: int) -> None:
    """Quantize the embeddings a block at a time, since they are most of the model's size."""
    blocks = []
    for start in range(0, vocabulary_size, _EMBEDDING_ROWS_AT_ONCE):
        end = min(start + _EMBEDDING_ROWS_AT_ONCE, vocabulary_size)
        block = checkpoint.read("embeddings.word_embeddings.weight", slice(start, end))
        blocks.append(quantize_embeddings(block))
    layer.weight = np.concatenate([block.weight for block in blocks])
    layer.weight_scale = np.concatenate([block.scale for block in blocks])


def _fill_layer(layer: Any, checkpoint: _Checkpoint, name: str) -> None:
    attention_input, attention_output = layer.self_attention.linear
    checkpoint.fill_linear(
        attention_input,
        f"{name}.attention.self.query",
        f"{name}.attention.self.key",
        f"{name}.attention.self.value",
    )
    checkpoint.fill_linear(attention_output, f"{name}.attention.output.dense")
    checkpoint.fill_norm(layer.self_attention.layer_norm, f"{name}.attention.output")
    checkpoint.fill_linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
    checkpoint.fill_linear(layer.ffn.linear_1, f"{name}.output.dense")
    checkpoint.fill_norm(layer.ffn.layer_norm, f"{name}.output")
