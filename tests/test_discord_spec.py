"""The check of requests can fail. The tiny spec here is model-written, in the form of Discord's."""

import os
import subprocess
import sys
from pathlib import Path

import discord
import pytest
from discord_spec import SPEC_FILE, Spec, load_spec, violations
from simcord import HttpLogEntry

SNOWFLAKE = {"$ref": "#/components/schemas/SnowflakeType"}
MESSAGE = {
    "type": "object",
    "properties": {
        "content": {"type": "string", "maxLength": 10},
        "sticker_ids": {"type": "array", "items": SNOWFLAKE},
    },
}
TINY_SPEC = {
    "components": {"schemas": {"SnowflakeType": {"type": "string", "pattern": "^[0-9]+$"}}},
    "paths": {
        "/channels/{channel_id}/messages": {
            "get": {
                "parameters": [
                    {"name": "before", "in": "query", "schema": SNOWFLAKE},
                    {"name": "limit", "in": "query", "schema": {"type": "integer", "maximum": 100}},
                    {"name": "pinned", "in": "query", "schema": {"type": "boolean"}},
                ]
            },
            "post": {
                "requestBody": {
                    "required": True,
                    "content": {"application/json": {"schema": MESSAGE}},
                }
            },
        },
        "/users/{user_id}": {"get": {}},
        "/users/@me": {"patch": {}},
    },
}
MESSAGES = "/channels/1/messages"


def http(method, path, *, query=None, body=None):
    return HttpLogEntry(method=method, path=path, params=query or {}, json=body, reason=None)


def message_with_select(**options):
    view = discord.ui.View()
    view.add_item(discord.ui.Select(options=[discord.SelectOption(label="one")], **options))
    return {"components": view.to_components()}


@pytest.mark.parametrize(
    "valid",
    [
        http("GET", MESSAGES, query={"before": 5, "limit": 100, "pinned": 1}),
        http("GET", MESSAGES, query={"before": "5", "limit": "100", "pinned": "true"}),
        http("POST", MESSAGES, body={"content": "hello", "sticker_ids": ["5", 6]}),
        http("PATCH", "/users/@me"),
    ],
)
def test_a_valid_request_passes(valid):
    assert violations([valid], Spec(TINY_SPEC)) == []


@pytest.mark.parametrize(
    ("invalid", "complaint"),
    [
        (http("GET", "/channels/1/letters"), "no such route"),
        (http("DELETE", MESSAGES), "no such method"),
        (http("GET", MESSAGES, query={"limit": 101}), "greater than the maximum"),
        (http("GET", MESSAGES, query={"before": -1}), "does not match"),
        (http("GET", MESSAGES, query={"pinned": "yes"}), "not of type 'boolean'"),
        (http("GET", MESSAGES, query={"sort": "new"}), "no query parameter sort"),
        (http("GET", MESSAGES, body={}), "no body for this route"),
        (http("POST", MESSAGES), "the body is missing"),
        (http("POST", MESSAGES, body={"content": "far too many words"}), "is too long"),
        (http("POST", MESSAGES, body={"sticker_ids": [1.5]}), "$.sticker_ids[0]"),
    ],
)
def test_an_invalid_request_is_reported_each_time(invalid, complaint):
    first, second = violations([invalid, invalid], Spec(TINY_SPEC))
    assert complaint in first
    assert second == first


def test_without_the_spec_any_route_passes(tmp_path):
    spec = load_spec(tmp_path / "absent.json.gz")
    assert violations([http("GET", "/channels/1/letters")], spec) == []


@pytest.mark.parametrize(
    ("options", "is_refused"),
    [
        ({"min_values": 0}, True),
        ({"min_values": 0, "required": False}, False),
        ({"min_values": 1}, False),
    ],
)
async def test_a_select_that_may_be_left_empty_must_not_be_required(options, is_refused):
    callback = {"type": 4, "data": message_with_select(**options)}
    found = violations([http("POST", "/interactions/1/token/callback", body=callback)], None)
    assert bool(found) == is_refused


@pytest.mark.skipif(not SPEC_FILE.exists(), reason="Discord's spec is not there")
async def test_discords_own_spec_finds_a_fault_deep_in_a_message():
    body = message_with_select(placeholder="x" * 151)
    (found,) = violations([http("POST", MESSAGES, body=body)], load_spec(SPEC_FILE))
    assert "$.components[0].components[0].placeholder" in found


SENDS_TWO_SELECTS = """
import io

import discord
import pytest
from discord_spec import checked_requests


@pytest.fixture
def simcord_bot():
    return discord.Client(intents=discord.Intents.default())


@pytest.mark.parametrize("required", [True, False])
async def test_select(simcord_env, required):
    channel = simcord_env.create_guild().create_text_channel("general")
    options = [discord.SelectOption(label="one")]
    view = discord.ui.View(timeout=None)
    view.add_item(discord.ui.Select(options=options, min_values=0, required=required))
    file = discord.File(io.BytesIO(b"makes the request multipart"), "note.txt")
    await simcord_env.bot.get_partial_messageable(channel.id).send(view=view, file=file)
"""


def test_a_violation_fails_the_test_that_made_it_and_no_other(tmp_path):
    (tmp_path / "test_selects.py").write_text(SENDS_TWO_SELECTS)
    command = [sys.executable, "-m", "pytest", "--asyncio-mode=auto", "test_selects.py"]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent)}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == pytest.ExitCode.TESTS_FAILED
    assert "ERROR at teardown of test_select[True]" in result.stdout
    assert "must not be required" in result.stdout
    assert "test_select[False]" not in result.stdout


def test_every_test_has_its_requests_checked(request):
    assert "checked_requests" in request.fixturenames
