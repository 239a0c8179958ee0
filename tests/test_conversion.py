"""The download and conversion, with a tiny random BERT in place of the hub's."""

import errno
import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import sentencepiece
from filelock import FileLock
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from s2v import Sentence2Vec
from s2v.errors import ModelError
from s2v.models.transformer import bert, conversion, quantization
from s2v.models.transformer.int8 import DIMENSIONS, Int8Transformer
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


@pytest.fixture
def saturating(hub, monkeypatch):
    """The folder that 0.2.0 cached, with every row scaled to the whole range of int8."""
    with monkeypatch.context() as patch:
        patch.setattr(bert, "quantize_linear", quantization.quantize_embeddings)
        folder = conversion.converted_model()
    return folder.rename(folder.with_name("minilm-e8f8c211-int8"))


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
    pieces = sentencepiece.SentencePieceProcessor(str(folder / conversion.TOKENIZER_FILE))
    ids = [[0, *(piece + 1 for piece in pieces.encode(line)), 2] for line in LINES]
    expected = unit(np.array([plain_bert(weights, each) for each in ids]))
    return (unit(vectors) * expected).sum(axis=1).min()


def encode_without_vnni(setup=""):
    """Encode in a process that multiplies as an x86 processor without VNNI does, on any x86."""
    code = "\n".join(
        [
            "from s2v.models.transformer import conversion",
            "from s2v.models.transformer.int8 import Int8Transformer",
            setup,
            f"print(Int8Transformer(conversion.converted_model()).encode({LINES!r}).tolist())",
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


def read_files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def refuse_to_write(*arguments, **options):
    raise OSError(errno.EROFS, "Read-only file system")


def test_the_converted_model_agrees_with_plain_numpy_and_is_made_once(published, hub):
    vectors = Int8Transformer(conversion.converted_model()).encode(LINES)
    assert lowest_cosine_to_numpy(published, vectors) > MIN_COSINE
    conversion.converted_model()
    assert len(hub) == 3


def test_the_converted_model_is_as_accurate_without_vnni(published, hub):
    conversion.converted_model()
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


@pytest.mark.parametrize("has_checksums", [True, False])
def test_a_saturating_cache_is_upgraded_offline_and_left_as_it_was(
    published, saturating, has_checksums
):
    file_names = read_files(saturating).keys()
    if not has_checksums:
        (saturating / "SHA256SUMS").unlink()
    before = read_files(saturating)
    assert conversion.cached_folder() == saturating
    assert lowest_cosine_to_numpy(published, encode_without_vnni()) > MIN_COSINE
    assert read_files(saturating) == before
    assert read_files(conversion.cached_folder()).keys() == file_names
    assert conversion.cached_folder() != saturating


def test_two_starts_at_once_upgrade_the_cache_once(saturating, monkeypatch):
    both_need_it = threading.Barrier(2, timeout=60)

    def lock_after_both_have_looked(path):
        both_need_it.wait()
        return FileLock(path)

    copy = Mock(wraps=conversion._copy_requantized)
    monkeypatch.setattr(conversion, "FileLock", lock_after_both_have_looked)
    monkeypatch.setattr(conversion, "_copy_requantized", copy)
    with ThreadPoolExecutor(2) as pool:
        starts = [pool.submit(conversion.converted_model) for _ in range(2)]
    assert [start.result() for start in starts] == [conversion.cached_folder()] * 2
    assert copy.call_count == 1


def test_a_read_only_saturating_cache_gives_accurate_vectors_and_leaves_no_copy(
    published, saturating, tmp_path, monkeypatch
):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    read_only = "from unittest.mock import Mock; conversion.FileLock = Mock(side_effect=OSError)"
    assert lowest_cosine_to_numpy(published, encode_without_vnni(read_only)) > MIN_COSINE
    assert conversion.cached_folder() == saturating
    assert not list(temporary.iterdir())


def test_with_nowhere_to_write_a_saturating_cache_still_loads_and_warns(
    published, saturating, monkeypatch, caplog
):
    monkeypatch.setattr(shutil, "copyfile", refuse_to_write)
    vectors = Int8Transformer(conversion.converted_model()).encode(LINES)
    assert lowest_cosine_to_numpy(published, vectors) > 0.99
    assert "less accurate" in caplog.text
    assert [path for path in saturating.parent.iterdir() if path.is_dir()] == [saturating]


@pytest.mark.parametrize("damage", ["flipped", "cut, with no checksums"])
def test_a_damaged_saturating_cache_is_named_and_not_upgraded(saturating, damage):
    with (saturating / "model.bin").open("rb+") as file:
        file.seek(100_000)
        if damage == "flipped":
            file.write(b"\x7f" * 64)
        else:
            file.truncate()
            (saturating / "SHA256SUMS").unlink()
    with pytest.raises(ModelError, match=f"{saturating.name} can't be loaded"):
        Int8Transformer(conversion.converted_model())
    assert conversion.cached_folder() == saturating


def test_an_interruption_leaves_no_model_and_the_next_try_works(hub, monkeypatch):
    def interrupted(config, weights, output):
        (output / "model.bin").write_bytes(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(conversion, "convert", interrupted)
        conversion.converted_model()
    folder = conversion.converted_model()
    assert Int8Transformer(folder).encode(LINES).any()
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
