"""Check every request that the bot makes in a test against Discord's OpenAPI spec.

simcord accepts some requests that Discord refuses. The spec (`specs/openapi_preview.json` of
discord/discord-api-spec, gzipped) is no part of this repository. Where it is absent, only the
rules written out in this file are checked.
"""

import copy
import gzip
import json
import re
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from simcord import HttpLogEntry
from simcord.http import router

REPOSITORY = Path(__file__).resolve().parents[1]
SPEC_FILE = REPOSITORY.parent / "shared" / "discord-api" / "openapi_preview.json.gz"

# A query string has no booleans. discord.py writes 1 and 0, which Discord's reference allows
# ("Boolean Query Strings").
_QUERY_BOOLEANS = {
    "True": True,
    "true": True,
    "1": True,
    "False": False,
    "false": False,
    "0": False,
}
_LONGEST_EXPLANATION = 300


class Spec:
    """An OpenAPI document that can say what is wrong with a request."""

    def __init__(self, document):
        self._paths = document["paths"]
        self._components = copy.deepcopy(document["components"])
        _allow_integer_ids(self._components["schemas"])
        self._validators = {}
        self._body_verdicts = {}

    def violations(self, request):
        """Return a sentence for each way in which a request departs from the spec."""
        route = self._route_of(request.path)
        if route is None:
            return ["the spec has no such route"]
        operation = self._paths[route].get(request.method.lower())
        if operation is None:
            return [f"the spec has no such method on {route}"]
        return [
            *self._query_violations(operation, request.params),
            *self._body_violations(operation, request.json),
        ]

    def _route_of(self, path):
        """Return the template that fits a path best: `/users/@me` before `/users/{user_id}`."""
        fitting = [route for route in self._paths if _pattern_of(route).fullmatch(path)]
        return min(fitting, key=lambda route: route.count("{"), default=None)

    def _query_violations(self, operation, query):
        parameters = {
            parameter["name"]: parameter
            for parameter in operation.get("parameters", [])
            if parameter["in"] == "query"
        }
        for name, parameter in parameters.items():
            if parameter.get("required") and name not in query:
                yield f"the query lacks {name}"
        for name, value in query.items():
            if name not in parameters:
                yield f"the spec has no query parameter {name}"
                continue
            schema = parameters[name]["schema"]
            for explanation in self._errors(schema, _read_query_value(value, schema)):
                yield f"query parameter {name}: {explanation}"

    def _body_violations(self, operation, body):
        """Check a JSON body. simcord's router is given a multipart `payload_json` as one too."""
        expected = operation.get("requestBody")
        if body is None:
            is_missing = expected and expected.get("required")
            return ["the body is missing"] if is_missing else []
        if expected is None:
            return ["the spec has no body for this route"]
        content = expected["content"]
        schema = (content.get("application/json") or content["multipart/form-data"])["schema"]
        # Every test syncs the same commands, and that body is by far the slowest to check.
        key = (id(schema), json.dumps(body))
        if key not in self._body_verdicts:
            as_sent = json.loads(key[1])
            self._body_verdicts[key] = [f"body: {each}" for each in self._errors(schema, as_sent)]
        return self._body_verdicts[key]

    def _errors(self, schema, value):
        if id(schema) not in self._validators:
            # References such as "#/components/schemas/…" are looked up in the root schema.
            root = {**schema, "components": self._components}
            self._validators[id(schema)] = Draft202012Validator(root)
        return [_explain(error) for error in self._validators[id(schema)].iter_errors(value)]


def _allow_integer_ids(schemas):
    """discord.py sends some ids as integers. Discord answers with strings, but reads both."""
    schemas["SnowflakeType"]["type"] = ["string", "integer"]


@cache
def _pattern_of(route):
    segments = [
        "[^/]+" if segment.startswith("{") else re.escape(segment) for segment in route.split("/")
    ]
    return re.compile("/".join(segments))


def _read_query_value(value, schema):
    """Read a value as Discord does, from the text that stands for it in the URL."""
    text = str(value)
    if schema.get("type") == "boolean":
        return _QUERY_BOOLEANS.get(text, text)
    if schema.get("type") == "integer" and re.fullmatch(r"-?\d+", text):
        return int(text)
    return text


def _explain(error):
    """Name the deepest fault under an error, since "fits none of these schemas" helps nobody."""
    deepest = max(_causes(error), key=lambda cause: len(cause.absolute_path))
    return f"{deepest.json_path}: {deepest.message[-_LONGEST_EXPLANATION:]}"


def _causes(error):
    """Yield an error and its causes, but for alternatives meant for another `type` of object."""
    yield error
    for_other_types = {
        cause.relative_schema_path[0]
        for cause in error.context
        if list(cause.relative_path) == ["type"]
    }
    for cause in error.context:
        if cause.relative_schema_path[0] not in for_other_types:
            yield from _causes(cause)


@cache
def load_spec(file):
    """Return the spec in a gzipped file, or None if there is no such file."""
    if not file.exists():
        return None
    return Spec(json.loads(gzip.decompress(file.read_bytes())))


def select_violations(body):
    """Check a rule of Discord's component reference that the spec can't express."""
    return [
        f"select {component.get('custom_id')} has min_values 0, so it must not be required"
        for component in _objects_in(body)
        if component.get("min_values") == 0 and component.get("required")
    ]


def _objects_in(value):
    """Yield every object in a JSON value, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _objects_in(item)


def violations(requests, spec):
    """Return a line for each fault in these requests. The spec may be None."""
    lines = []
    for request in requests:
        found = select_violations(request.json)
        if spec:
            found += spec.violations(request)
        lines += [f"{request.method} {request.path}: {violation}" for violation in found]
    return lines


@pytest.fixture(autouse=True)
def checked_requests():
    """Record the requests that reach simcord's router, and fail the test if one is invalid.

    They are checked once the test is over: the bot might swallow an error raised any sooner.
    """
    requests = []
    dispatch = router.dispatch

    def record_and_dispatch(backend, method, path, **options):
        request = HttpLogEntry(
            method=method,
            path=path,
            params=dict(options.get("params") or {}),
            json=copy.deepcopy(options.get("json")),
            reason=options.get("reason"),
        )
        requests.append(request)
        return dispatch(backend, method, path, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(router, "dispatch", record_and_dispatch)
        yield requests
    if requests and (found := violations(requests, load_spec(SPEC_FILE))):
        pytest.fail("\n".join(["Discord would refuse these requests:", *found]), pytrace=False)
