"""End a command with a sentence for the member who gave it."""


class Refusal(Exception):
    """Ends a command with the sentence under `key`."""

    def __init__(self, key: str, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values


class Muted(Refusal):
    """The bot may not write in a channel. Trying anyway counts towards a ban from Discord."""

    def __init__(self) -> None:
        super().__init__("cannot_write")
