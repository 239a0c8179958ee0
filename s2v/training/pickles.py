"""Convert a pickled gensim model. This is the only place where s2v unpickles anything."""

from pathlib import Path
from typing import Any

from s2v.errors import InputError
from s2v.models.classic.encoders import from_gensim
from s2v.models.classic.trained import save_trained
from s2v.training.folders import new_folder


def convert(pickled: Path, out: Path, tokenizer: str) -> int:
    """Write a model's folder, and return how many words it has."""
    with new_folder(out) as folder:
        encoder = from_gensim(_load_pickle(pickled), tokenizer)
        save_trained(encoder, folder)
    return len(encoder.vocabulary.rows)


def _load_pickle(pickled: Path) -> Any:
    from gensim import models, utils

    try:
        # The file is read twice: for its class, and then by that class's own `load`, which
        # mends what older versions of gensim saved.
        model_class = type(utils.unpickle(str(pickled.resolve())))
        if not issubclass(model_class, models.Word2Vec | models.KeyedVectors):
            raise TypeError(f"it holds a {model_class.__name__}")
        model = model_class.load(str(pickled.resolve()))
    except Exception as error:  # unpickling can raise anything
        raise InputError(
            f"{pickled} is not a gensim Word2Vec, Doc2Vec or KeyedVectors: {error}"
        ) from error
    if isinstance(model, models.Doc2Vec) and (model.hs or model.dm_concat):
        raise InputError(f"{pickled} uses hs or dm_concat, which s2v's Doc2Vec does not.")
    return model
