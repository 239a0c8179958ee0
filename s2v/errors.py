"""Errors whose message is written for the person who has to fix the cause."""


class S2VError(Exception):
    """Base of every error that s2v raises on purpose."""


class ConfigError(S2VError):
    """The config file or the environment is wrong."""


class ModelError(S2VError):
    """A model can't be found, downloaded or loaded."""


class StoreError(S2VError):
    """The database can't be opened safely. It was left as it was."""


class InputError(S2VError):
    """A file or a text can't be read as given."""
