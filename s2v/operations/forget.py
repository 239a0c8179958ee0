"""`s2v forget`: erase a member's data on a request that came outside Discord."""

from dataclasses import replace

from s2v.app import App
from s2v.config import Config
from s2v.operations.leftovers import remove_leftovers


async def forget(config: Config, user_id: int) -> int:
    """Do what `/mydata forget` does, even while the bot runs. Return how many messages went."""
    async with await App.open(with_light_model(config), role="guest") as app:
        remove_leftovers(config.database)
        return await app.eraser.forget(user_id)


def with_light_model(config: Config) -> Config:
    """Return a config for erasing, which encodes nothing and so needn't wait for a transformer."""
    return replace(config, model="light", words=None, tokens=None)
