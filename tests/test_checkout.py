"""A clone holds the same bytes on every system."""

import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent
WINDOWS_SETTINGS = ["-c", "core.autocrlf=true", "-c", "core.eol=crlf"]

pytestmark = pytest.mark.skipif(
    not (REPOSITORY / ".git").exists() or not shutil.which("git"), reason="needs a git clone"
)


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=REPOSITORY, encoding="utf-8")


def test_a_windows_checkout_changes_no_byte(tmp_path):
    git(*WINDOWS_SETTINGS, "checkout-index", "--all", f"--prefix={tmp_path.as_posix()}/")
    entries = [line.split("\t") for line in git("ls-files", "--stage", "-z").split("\0") if line]
    stored = {name: about.split()[1] for about, name in entries}
    paths = [tmp_path / name for name in stored]
    hashes = git("hash-object", "--no-filters", *paths).split()
    assert dict(zip(stored, hashes, strict=True)) == stored
    for name in ("examples/entrypoint.sh", "examples/s2v.service", ".ci/run"):
        assert b"\r" not in (tmp_path / name).read_bytes()


def test_every_binary_file_is_declared_and_no_text_is_stored_with_crlf():
    for line in git("ls-files", "--eol").splitlines():
        stored, _, attribute, *_ = line.split()
        if stored == "i/-text":
            assert attribute == "attr/-text", line
        else:
            assert stored in ("i/lf", "i/none"), line
