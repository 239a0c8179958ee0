"""`s2v serve`: open a local page that compares two sentences, and searches files."""

import argparse
import asyncio

from s2v.errors import InputError
from s2v.files import read_all_texts
from s2v.models.sentence2vec import Sentence2Vec
from s2v_bot.commands.options import Commands, add_column, add_from, add_model, all_models
from s2v_bot.commands.terminal import show
from s2v_bot.page.description import SearchableFiles


def add_to(commands: Commands) -> None:
    serve = commands.add_parser(
        "serve", help="open a page that compares sentences, or searches files"
    )
    add_from(serve, required=False)
    add_column(serve)
    add_model(serve, several=True)
    serve.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    serve.add_argument("--port", type=int, default=8765, help="default: 8765; 0 takes a free one")
    serve.set_defaults(command=_serve)


def _serve(options: argparse.Namespace) -> None:
    # Files first: a mistake in one shouldn't wait for the model's download.
    rows = read_all_texts(options.files, options.column) if options.files else []
    models = all_models(options, ["default", "light"])
    first_model = next(iter(models.values()))
    files = SearchableFiles(options.files, rows, first_model) if rows else None
    asyncio.run(_serve_until_stopped(models, files, options.host, options.port))


async def _serve_until_stopped(
    models: dict[str, Sentence2Vec], files: SearchableFiles | None, host: str, port: int
) -> None:
    # Imported here so that the other commands don't wait for aiohttp.
    from s2v_bot.page.server import serving

    try:
        async with serving(models, files, host, port) as address:
            show(f"Open {address} in a browser. Ctrl+C stops the page.")
            await asyncio.Event().wait()
    except (OSError, OverflowError) as error:
        raise InputError(f"Can't listen on {host}:{port}: {error}. Try another --port.") from error
