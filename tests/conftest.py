import os

import pytest
from discord_spec import checked_requests  # noqa: F401 (every test uses this fixture)
from help_desk import HelpDesk
from hypothesis import settings
from postgres import Server
from reviewing import Reviewed
from simcord import interactions
from world import World, repair_simcord

from s2v import Sentence2Vec
from s2v.app import App
from s2v.config import load_config
from s2v.errors import ModelError
from s2v.models.transformer.published import MULTILINGUAL
from s2v_bot import create_bot

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
repair_simcord()


@pytest.fixture(autouse=True)
def _own_environment(tmp_path, monkeypatch):
    """No test reads or writes the settings, key or data of the person who runs it."""
    for name in ("S2V_KEY", "S2V_NEW_KEY", "S2V_OLD_KEY", "S2V_CONFIG", "DISCORD_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("platformdirs.user_config_path", lambda _: tmp_path / "user-config")
    monkeypatch.setattr("platformdirs.user_data_path", lambda _: tmp_path / "user-data")


@pytest.fixture(scope="session")
def light():
    return Sentence2Vec("light")


def downloaded(name):
    """Load a model whose transformer is downloaded once into the user's cache."""
    try:
        return Sentence2Vec(name)
    except ModelError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def default():
    return downloaded("default")


@pytest.fixture(scope="session")
def multilingual():
    return downloaded(MULTILINGUAL.repository)


@pytest.fixture(params=["light", "default"], scope="session")
def model(request):
    return request.getfixturevalue(request.param)


def pytest_generate_tests(metafunc):
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "both_stores" in marks and "sqlite_only" not in marks and "store" in metafunc.fixturenames:
        metafunc.parametrize("store", ["sqlite", "postgres"])


@pytest.fixture
def store():
    return "sqlite"


@pytest.fixture(scope="session")
def postgres_server():
    """A server of the tests' own. Without PostgreSQL installed, its tests are skipped."""
    if not Server.is_installed() and not os.environ.get("CI"):
        pytest.skip("PostgreSQL, or the postgres extra, is not installed")
    with Server() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    return postgres_server.new_database()


@pytest.fixture
def config_file(tmp_path, store, request):
    path = tmp_path / "config.toml"
    database = (
        f'database = "{request.getfixturevalue("postgres_url")}"' if store == "postgres" else ""
    )
    path.write_text(f'model = "light"\n{database}\n')
    return path


@pytest.fixture
def config(config_file):
    return load_config(config_file)


@pytest.fixture
async def app(config):
    app = await App.open(config)
    await app.database.claim(1)
    yield app
    await app.close()


@pytest.fixture
def simcord_bot(config_file):
    return create_bot(config_file)


@pytest.fixture
async def world(simcord_env, config_file):
    world = World(simcord_env, config_file)
    await simcord_env.settle()
    return world


@pytest.fixture
async def review(world):
    review = Reviewed(world)
    await review.start()
    return review


@pytest.fixture
async def desk(world):
    desk = HelpDesk(world)
    await world.index()
    await world.slash(world.manager, "s2v suggest on", channel=desk.help, answers="confirmed")
    return desk


@pytest.fixture
def speak(monkeypatch):
    """Give interactions another locale than simcord's only one."""
    make = interactions.base_payload

    def speak(locale):
        def with_locale(*arguments, **options):
            record, payload = make(*arguments, **options)
            return record, {**payload, "locale": locale}

        monkeypatch.setattr(interactions, "base_payload", with_locale)

    return speak
