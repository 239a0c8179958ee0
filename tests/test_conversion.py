"""The download and conversion, with a tiny random BERT in place of the hub's."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from s2v import Sentence2Vec
from s2v.encoders import conversion
from s2v.encoders.transformer import DIMENSIONS, Transformer
from s2v.errors import ModelError
from s2v.vectors import unit

HEADS, PIECES = 12, 40
LINES = ["the server keeps disconnecting me", "how do i get a refund", "good night everyone"]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    rng, size = np.random.default_rng(0), DIMENSIONS
    shapes = {
        f"embeddings.{name}_embeddings.weight": (rows, size)
        for name, rows in [("word", PIECES + 1), ("position", 128), ("token_type", 2)]
    }
    layer = "encoder.layer.0"
    linears = {f"attention.self.{x}": (size, size) for x in ("query", "key", "value")}
    linears |= {"attention.output.dense": (size, size), "intermediate.dense": (64, size)}
    for name, shape in (linears | {"output.dense": (size, 64)}).items():
        shapes |= {f"{layer}.{name}.weight": shape, f"{layer}.{name}.bias": shape[:1]}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.{x}": (size,) for x in ("weight", "bias")}
    weights = {
        name: rng.normal("LayerNorm.weight" in name, 0.08, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    save_file(weights, folder / "model.safetensors")
    config = {"num_hidden_layers": 1, "num_attention_heads": HEADS, "vocab_size": PIECES + 1}
    (folder / "config.json").write_text(json.dumps({**config, "layer_norm_eps": 1e-12}))
    with (folder / conversion.TOKENIZER_FILE).open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(LINES), model_writer=file, vocab_size=PIECES, model_type="bpe"
        )
    return folder, weights


@pytest.fixture
def hub(published, tmp_path, monkeypatch):
    folder, _ = published
    downloads = []

    def download(repository, name, revision, local_dir):
        downloads.append(name)
        local_dir.mkdir(parents=True, exist_ok=True)
        return shutil.copy(folder / name, local_dir)

    digests = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()
    }
    monkeypatch.setenv("S2V_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(conversion, "_SHA256", digests)
    return downloads


def plain_bert(weights, ids):
    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    tables = [
        weights[f"embeddings.{x}_embeddings.weight"] for x in ("word", "position", "token_type")
    ]
    x = norm(tables[0][ids] + tables[1][: len(ids)] + tables[2][0], "embeddings")
    at = "encoder.layer.0"
    q, k, v = (
        linear(x, f"{at}.attention.self.{name}").reshape(len(ids), HEADS, -1).swapaxes(0, 1)
        for name in ("query", "key", "value")
    )
    attended = softmax(q @ k.swapaxes(1, 2) / np.sqrt(q.shape[2]), axis=2) @ v
    attended = linear(attended.swapaxes(0, 1).reshape(x.shape), f"{at}.attention.output.dense")
    x = norm(x + attended, f"{at}.attention.output")
    inner = linear(x, f"{at}.intermediate.dense")
    inner = inner * (1 + erf(inner / np.sqrt(2))) / 2
    return norm(x + linear(inner, f"{at}.output.dense"), f"{at}.output").mean(axis=0)


def test_the_converted_model_agrees_with_plain_numpy_and_is_made_once(published, hub):
    folder, weights = published
    pieces = sentencepiece.SentencePieceProcessor(str(folder / conversion.TOKENIZER_FILE))
    ids = [[0, *(piece + 1 for piece in pieces.encode(line)), 2] for line in LINES]
    expected = unit(np.array([plain_bert(weights, each) for each in ids]))
    vectors = unit(Transformer(conversion.converted_model()).encode(LINES))
    assert (vectors * expected).sum(axis=1).min() > 0.999
    conversion.converted_model()
    assert len(hub) == 3


def test_an_interruption_leaves_no_model_and_the_next_try_works(hub, monkeypatch):
    def interrupted(config, weights, output):
        (output / "model.bin").write_bytes(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(conversion, "convert", interrupted)
        conversion.converted_model()
    folder = conversion.converted_model()
    assert Transformer(folder).encode(LINES).any()
    assert [path for path in folder.parent.iterdir() if path.is_dir()] == [folder]


@pytest.mark.parametrize("fault", ["offline", "damaged download", "damaged cache"])
def test_a_transformer_that_cannot_be_had_is_an_error_that_names_light(hub, monkeypatch, fault):
    def offline(*arguments, **options):
        raise ConnectionError("no route")

    if fault == "offline":
        monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    elif fault == "damaged download":
        monkeypatch.setitem(conversion._SHA256, "model.safetensors", "0" * 64)
    else:
        Path(conversion.converted_model() / "model.bin").write_bytes(b"\x06\0\0\0\x01")
    with pytest.raises(ModelError, match='model = "light"'):
        Sentence2Vec()
    assert Sentence2Vec("light").similarity("a", "a") > 0.99
