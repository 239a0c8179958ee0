"""Load the published models that training starts from."""

from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from transformers import AutoModel

from s2v.models.transformer.published import Published


def load_backbone(published: Published, **changes: int) -> Any:
    """Return a published transformer, with these changes to its configuration."""
    return AutoModel.from_pretrained(
        published.repository,
        revision=published.revision,
        add_pooling_layer=False,
        attn_implementation="eager",  # on a CPU, this trains 60% faster than "sdpa"
        # Drawing dropout's masks is slow on a CPU, and the typing noise does the same job.
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        **changes,
    )


def published_file(published: Published, name: str) -> Path:
    return Path(hf_hub_download(published.repository, name, revision=published.revision))
