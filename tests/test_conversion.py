"""The download and conversion, with a tiny random BERT in place of the hub's."""

import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import sentencepiece
from filelock import FileLock
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from s2v import Sentence2Vec
from s2v.errors import ModelError
from s2v.models.model_files import file_sha256
from s2v.models.transformer import conversion, quantization
from s2v.models.transformer.int8 import DIMENSIONS, Int8Transformer
from s2v.models.transformer.published import ENGLISH, MULTILINGUAL, SENTENCEPIECE_FILE
from s2v.models.vectors import unit

HEADS = 12
PIECES = 40
MIN_COSINE = 0.9995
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
    with (folder / SENTENCEPIECE_FILE).open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(LINES), model_writer=file, vocab_size=PIECES, model_type="bpe"
        )
    return folder, weights


@pytest.fixture
def download(published):
    """The tiny model, as s2v would pin it."""
    folder, _ = published
    return replace(MULTILINGUAL, sha256={path.name: file_sha256(path) for path in folder.iterdir()})


@pytest.fixture
def hub(published, tmp_path, monkeypatch):
    """Empty caches, and a hub that serves the tiny model. Returns the names that it served."""
    folder, _ = published
    downloads = []

    def download(repository, name, revision, local_dir):
        downloads.append(name)
        local_dir.mkdir(parents=True, exist_ok=True)
        return shutil.copy(folder / name, local_dir)

    monkeypatch.setenv("S2V_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return downloads


def fill_hub_cache(published, cache, revision):
    """Lay the files out as Hugging Face's client does after a download from the main branch."""
    folder, _ = published
    repository = cache / f"models--{MULTILINGUAL.repository.replace('/', '--')}"
    snapshot = shutil.copytree(folder, repository / "snapshots" / revision)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(revision)
    return snapshot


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


def lowest_cosine_to_numpy(published, vectors):
    folder, weights = published
    pieces = sentencepiece.SentencePieceProcessor(str(folder / SENTENCEPIECE_FILE))
    ids = [[0, *(piece + 1 for piece in pieces.encode(line)), 2] for line in LINES]
    expected = unit(np.array([plain_bert(weights, each) for each in ids]))
    return (unit(vectors) * expected).sum(axis=1).min()


def encode_without_vnni():
    """Encode in a process that multiplies as an x86 processor without VNNI does, on any x86."""
    code = "\n".join(
        [
            "from s2v.models.transformer.int8 import Int8Transformer",
            "from s2v.models.transformer.published import MULTILINGUAL",
            f"print(Int8Transformer.published(MULTILINGUAL).encode({LINES!r}).tolist())",
        ]
    )
    environment = os.environ | {
        "CT2_USE_MKL": "0",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "HF_HUB_OFFLINE": "1",
    }
    process = subprocess.run(
        [sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, check=True
    )
    return np.array(json.loads(process.stdout))


def test_the_converted_model_agrees_with_plain_numpy_and_is_made_once(published, download, hub):
    vectors = Int8Transformer.published(download).encode(LINES)
    assert lowest_cosine_to_numpy(published, vectors) > MIN_COSINE
    conversion.converted_model(download)
    assert len(hub) == 3


def test_the_converted_model_is_as_accurate_without_vnni(published, download, hub):
    conversion.converted_model(download)
    assert lowest_cosine_to_numpy(published, encode_without_vnni()) > MIN_COSINE


def test_no_input_can_saturate_the_16_bit_sum_of_two_neighbouring_weights():
    weight = np.random.default_rng(0).normal(size=(1000, 8)).astype(np.float32)
    weight[0] = 0
    weight[1] = 1  # both weights of every pair round up
    weight[2] = -1
    quantized, scale = quantization.quantize_linear(weight)
    pairs = quantized.astype(int).reshape(-1, 2)
    extreme_inputs = np.array([[255, 255], [255, 0], [0, 255]])
    assert np.abs(pairs @ extreme_inputs.T).max() <= np.iinfo(np.int16).max
    assert np.abs(quantized - weight * scale[:, None]).max() < 0.501


@pytest.mark.parametrize("revision", [MULTILINGUAL.revision, "0" * 40])
def test_a_filled_hub_cache_needs_no_download(published, download, hub, tmp_path, revision):
    snapshot = fill_hub_cache(published, tmp_path / "hub", revision)
    vectors = Int8Transformer.published(download).encode(LINES)
    assert lowest_cosine_to_numpy(published, vectors) > MIN_COSINE
    assert hub == []
    assert len(list(snapshot.iterdir())) == 3


def test_a_damaged_file_in_the_hub_cache_is_not_used_or_touched(published, download, hub, tmp_path):
    snapshot = fill_hub_cache(published, tmp_path / "hub", MULTILINGUAL.revision)
    (snapshot / "model.safetensors").write_bytes(b"damaged")
    vectors = Int8Transformer.published(download).encode(LINES)
    assert lowest_cosine_to_numpy(published, vectors) > MIN_COSINE
    assert (snapshot / "model.safetensors").read_bytes() == b"damaged"


def test_two_starts_at_once_download_once(download, hub, monkeypatch):
    both_need_it = threading.Barrier(2, timeout=60)

    def lock_after_both_have_looked(path):
        both_need_it.wait()
        return FileLock(path)

    monkeypatch.setattr(conversion, "FileLock", lock_after_both_have_looked)
    with ThreadPoolExecutor(2) as pool:
        starts = [pool.submit(conversion.converted_model, download) for _ in range(2)]
    assert [start.result() for start in starts] == [conversion.cached_folder(download)] * 2
    assert len(hub) == 3


def test_an_interruption_leaves_no_model_and_the_next_try_works(download, hub, monkeypatch):
    def interrupted(config, weights, output):
        (output / "model.bin").write_bytes(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(conversion, "convert", interrupted)
        conversion.converted_model(download)
    assert Int8Transformer.published(download).encode(LINES).any()
    folder = conversion.cached_folder(download)
    assert [path for path in folder.parent.iterdir() if path.is_dir()] == [folder]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("offline", "no route"), ("download", "arrived damaged"), ("cache", "files are damaged")],
)
def test_a_transformer_that_cannot_be_had_is_an_error_that_names_light(
    download, hub, monkeypatch, fault, cause
):
    def offline(*arguments, **options):
        raise ConnectionError("no route")

    if fault == "offline":
        monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    elif fault == "cache":
        folder = conversion.converted_model(download).rename(conversion.cached_folder(ENGLISH))
        (folder / "model.bin").write_bytes(b"\x06\0\0\0\x01")
    with pytest.raises(ModelError, match=f'(?s){cause}.*model = "light"'):
        Sentence2Vec()
    assert Sentence2Vec("light").similarity("a", "a") > 0.99
