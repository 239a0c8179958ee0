import re
import shutil
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

from s2v.config import KEYS, load_config
from s2v.errors import ConfigError
from s2v_bot.cli import main

EXAMPLE = Path(__file__).parent.parent / "config.example.toml"


def test_the_example_has_every_key_at_its_default(config_file):
    assert set(re.findall(r"^(?:# )?(\w+) = ", EXAMPLE.read_text("utf-8"), re.M)) == set(KEYS)
    config_file.write_text("")
    defaults = load_config(config_file)
    assert load_config(shutil.copy(EXAMPLE, config_file)) == defaults


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('modle = "light"', 'Did you mean "model"'),
        ('DATA-DIR = "x"', 'Did you mean "data_dir"'),
        ('token = "hunter2"', "DISCORD_TOKEN"),
        ('encrypt = "false"', "true or false"),
        ("min_score = 40", "at most 1"),
        ("min_score = nan", "at most 1"),
        ("min_score = true", "at most 1"),
        ('min_score = "0.5"', "at most 1"),
        ('features_off = "review"', "a list in square brackets"),
        ('features_off = ["mydata"]', '"search", "compare", "review", "suggestions"'),
        ("encrypt = 1", "true or false"),
        ("index_memory = 1.0", "megabytes above 0"),
        ("metrics_port = 65536", "1 to 65535"),
        ('prefix = ""', "prefix must be"),
        ('data_dir = ""', "data_dir must be a folder"),
        ("words = 1", "words must be a folder"),
        ('words = 1\nencrypt = "no"', "words must be"),
        ('key_file = "x"', "unknown key"),
        ('postgres = "postgresql://u:hunter2@host/db"', "unknown key"),
        ('database = ["postgresql://u:hunter2@host/db"]', "database must be a file"),
        ("model = light", "not valid TOML"),
        ('database = "mysql://u:hunter2@host/db"', "SQLite file"),
        ('privacy_policy = "missing.md"', "missing.md can't be read"),
    ],
)
def test_a_mistake_is_named_without_repeating_secrets(config_file, content, message):
    config_file.write_text(content)
    with pytest.raises(ConfigError, match=message) as error:
        load_config(config_file)
    assert "hunter2" not in str(error.value)
    assert "hunter2" not in "".join(traceback.format_exception(error.value))


def test_an_address_is_kept_whole_and_out_of_the_repr(config_file, tmp_path):
    config_file.write_text('database = "postgresql://u:hunter2@host/db"')
    config = load_config(config_file)
    assert config.postgres == "postgresql://u:hunter2@host/db"
    assert config.database == tmp_path / "s2v-data" / "s2v.db"
    assert "hunter2" not in repr(config)


def test_a_named_database_is_relative_to_the_file_and_a_score_may_be_whole(config_file, tmp_path):
    config_file.write_text('database = "s2v.db"\nmin_score = 1')
    config = load_config(config_file)
    assert (config.database, config.min_score) == (tmp_path / "s2v.db", 1)


def test_the_doctor_names_the_extra_that_metrics_need(config_file, monkeypatch, capsys):
    config_file.write_text('model = "light"\nmetrics_port = 9464')
    monkeypatch.setitem(sys.modules, "prometheus_client", None)
    with pytest.raises(SystemExit):
        main(["doctor", "--config", str(config_file)])
    assert 'pip install "s2v[metrics]"' in capsys.readouterr().out


def test_the_command_line_starts_without_discord():
    code = "import sys, s2v_bot.cli; assert 'discord' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_paths_are_relative_to_the_file_even_as_notepad_saves_it(config_file, tmp_path):
    config_file.write_text('data_dir = "자료"\r\nmodel = "mine"', encoding="utf-8-sig", newline="")
    config = load_config(config_file)
    assert config.database == tmp_path / "자료" / "s2v.db"
    assert config.key_file == tmp_path / "s2v.key"
    assert config.model == str(tmp_path / "mine")


def test_the_key_goes_to_the_users_folder_when_it_has_no_other_place(config_file, tmp_path):
    config_file.write_text('data_dir = "."')
    in_users_folder = tmp_path / "user-config" / "s2v.key"
    assert load_config(config_file).key_file == load_config(None).key_file == in_users_folder
