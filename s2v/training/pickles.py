"""Bring in a pickled gensim model. This is the only place where s2v unpickles anything."""

from pathlib import Path

from s2v.errors import InputError
from s2v.models.classic import trained
from s2v.models.classic.encoders import from_gensim
from s2v.training.folders import new_folder


def convert(pickled: Path, out: Path, tokenizer: str) -> int:
    """Write a model's folder, and return how many words it has."""
    from gensim import models, utils

    with new_folder(out) as folder:
        try:
            # The second reading is the class's own, which mends what older gensims saved.
            kind = type(utils.unpickle(str(pickled.resolve())))
            if not issubclass(kind, models.Word2Vec | models.KeyedVectors):
                raise TypeError(f"it holds a {kind.__name__}")
            model = kind.load(str(pickled.resolve()))
        except Exception as error:  # unpickling can raise anything
            raise InputError(
                f"{pickled} is not a gensim Word2Vec, Doc2Vec or KeyedVectors: {error}"
            ) from error
        if isinstance(model, models.Doc2Vec) and (model.hs or model.dm_concat):
            raise InputError(f"{pickled} uses hs or dm_concat, which s2v's Doc2Vec does not.")
        encoder = from_gensim(model, tokenizer)
        trained.save(encoder, folder)
    return len(encoder.vocabulary.rows)
