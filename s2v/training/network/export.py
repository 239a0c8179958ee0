"""Write the trained networks in the form that the bot runs: int8, with no PyTorch."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from safetensors.torch import save_file

from s2v.models.blend.networks import Heads
from s2v.models.model_files import write_checksums
from s2v.models.transformer.bert import convert
from s2v.models.transformer.published import CHECKPOINT_FILE, CONFIG_FILE
from s2v.models.transformer.tokenizers import KOREAN_PIECES_FILE, MAX_TOKENS
from s2v.training.network.encoder import TrainableEncoder

_POSITIONS = "embeddings.position_embeddings.weight"


def write_network(korean: TrainableEncoder, pieces: Path, folder: Path) -> None:
    """Write the Korean transformer and its tokenizer into a new folder."""
    folder.mkdir()
    arrays = korean.backbone.state_dict()
    arrays[_POSITIONS] = arrays[_POSITIONS][:MAX_TOKENS]
    with TemporaryDirectory() as scratch:
        config_file = Path(scratch, CONFIG_FILE)
        checkpoint_file = Path(scratch, CHECKPOINT_FILE)
        korean.backbone.config.to_json_file(config_file, use_diff=False)
        save_file(arrays, checkpoint_file)
        convert(config_file, checkpoint_file, folder)
    shutil.copyfile(pieces, folder / KOREAN_PIECES_FILE)
    write_checksums(folder)


def heads_of(korean: TrainableEncoder, english: TrainableEncoder) -> Heads:
    projection = korean.projection.state_dict()
    return Heads(
        english_token_weights=_token_weights(english),
        korean_token_weights=_token_weights(korean),
        korean_projection=np.ascontiguousarray(projection["weight"].numpy().T),
        korean_bias=projection["bias"].numpy(),
    )


def _token_weights(encoder: TrainableEncoder) -> NDArray[np.float16]:
    return encoder.log_token_weights.detach().exp().numpy().astype(np.float16)
