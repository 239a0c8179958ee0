"""`s2v serve`"""

import argparse
import asyncio

from s2v.errors import InputError
from s2v.models.sentence2vec import Sentence2Vec
from s2v_bot.commands.options import Commands, add_model, models
from s2v_bot.commands.terminal import show
from s2v_bot.page import serving


def add_to(commands: Commands) -> None:
    serve = commands.add_parser("serve", help="open a page that compares two sentences")
    add_model(serve, several=True)
    serve.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    serve.add_argument("--port", type=int, default=8765, help="default: 8765; 0 takes a free one")
    serve.set_defaults(command=_serve)


def _serve(options: argparse.Namespace) -> None:
    asyncio.run(_until_stopped(models(options, ["default", "light"]), options.host, options.port))


async def _until_stopped(loaded: dict[str, Sentence2Vec], host: str, port: int) -> None:
    try:
        async with serving(loaded, host, port) as address:
            show(f"Open {address} in a browser. Ctrl+C stops the page.")
            await asyncio.Event().wait()
    except (OSError, OverflowError) as error:
        raise InputError(f"Can't listen on {host}:{port}: {error}. Try another --port.") from error
