"""Errors whose message is written for the person who has to fix the cause."""


class S2VError(Exception):
    """Base of every error that s2v raises on purpose."""


class ConfigError(S2VError):
    """The config file or the environment is wrong."""


class ModelError(S2VError):
    """A model can't be found, downloaded or loaded."""


class StoreError(S2VError):
    """The database can't be used. It was left as it was."""


class StoreLost(StoreError):
    """The connection broke, so the last transaction may or may not have been committed."""


class NoStore(StoreError):
    """The bot has not made its store yet."""


class ForeignStore(StoreError):
    """The store is another Discord application's."""


class WrongKey(StoreError):
    """A key doesn't open a file."""


class InputError(S2VError):
    """A file or a text can't be read as given."""
