"""The scenes of `s2v run` and `s2v serve`, which don't finish. Each is timed until it is ready."""

import asyncio
import json
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from urllib.parse import urlencode

from benchmarks.commands.job import Stopwatch, Timing
from benchmarks.commands.server import write_config
from tests.loopback import LoopbackDiscord

_PAGE_ADDRESS = r"Open http://(\S+)/ "


def running(checkout, job, stopwatch):
    """Start the bot for the first time. "Starting the bot" has a full store, but no imports."""
    config_file = job.outputs / "new" / "config.toml"
    write_config(config_file, job.model)

    def time_until_ready(url):
        arguments = [url, "run", "--config", config_file]
        with checkout.started("benchmarks.commands.on_loopback", *arguments) as bot:
            left_out_seconds = float(bot.wait_for(r"Left out: (\S+) s")[1])
            bot.wait_for("Ready in 1 servers")
            seconds = bot.cpu_seconds() - left_out_seconds
        stopwatch.add("s2v run, until ready", Timing(seconds, is_silent=False))

    async def play_discord():
        async with LoopbackDiscord() as loopback:
            loopback.env.create_guild().create_text_channel("general")
            await asyncio.to_thread(time_until_ready, loopback.url)

    asyncio.run(play_discord())


def serving(checkout, job, stopwatch):
    serve = ["s2v_bot", "serve", "--port", 0, "--model", job.model]
    queries = job.read("queries")
    with checkout.started(*serve) as page:
        address = _open(page, stopwatch, "s2v serve, until the page answers")
        for query in queries[1:]:
            with stopwatch.timing("s2v serve, a comparison", clock=page.cpu_seconds):
                assert json.loads(_get(address, "/api/compare", a=queries[0], b=query))["models"]

    _, usage = checkout.run_s2v("serve", "--help")
    if not job.can_run("s2v serve --from", "--from" in usage):
        return
    with checkout.started(*serve, "--from", job.inputs / "rows.csv") as page:
        address = _open(page, stopwatch, "s2v serve --from, until the page answers")
        for query in job.read("rows")[: len(queries)]:
            with stopwatch.timing("s2v serve, a search", clock=page.cpu_seconds):
                assert json.loads(_get(address, "/api/search", text=query))["matches"]


def _open(page, stopwatch, name):
    """Fetch the page as soon as it is served. Note the time so far, and return its address."""
    announced = page.wait_for(_PAGE_ADDRESS)
    address = announced[1]
    _get(address, "/")
    stopwatch.add(name, Timing(page.cpu_seconds(), is_silent=announced.start() == 0))
    return address


def _get(address, path, **parameters):
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", f"{path}?{urlencode(parameters)}")
        response = connection.getresponse()
        if response.status != HTTPStatus.OK:
            raise SystemExit(f"s2v serve answered {path} with status {response.status}.")
        return response.read()


SCENES = {"run": running, "serve": serving}


def run(checkout, job):
    stopwatch = Stopwatch()
    for scene in job.chosen(SCENES):
        scene(checkout, job, stopwatch)
    return stopwatch.results()
