"""A throwaway PostgreSQL server, on a Unix socket in a temporary folder."""

import importlib.util
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from time import sleep

PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def _programs():
    """Debian keeps them off the PATH."""
    found = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    return found and Path(found).resolve().parent


class Server:
    def __init__(self, *, durable=False):
        self._options = "" if durable else " -c fsync=off"
        self._numbers = count()

    @staticmethod
    def is_installed():
        return os.name == "posix" and bool(_programs() and importlib.util.find_spec("asyncpg"))

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp())
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "-D", "data", "-U", "s2v", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-c listen_addresses='' -k {self.folder}{self._options}"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "-D", "data", "-m", mode)

    def new_database(self):
        name = f"store{next(self._numbers)}"
        self._run("createdb", "-h", self.folder, "-U", "s2v", name)
        return f"postgresql://s2v@/{name}?host={self.folder}"

    def _run(self, program, *arguments):
        command = [_programs() / program, *arguments]
        subprocess.run(
            command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def behind_pgbouncer(server, url):
    """Give a database's address through a PgBouncer in session mode, with its default settings."""
    folder = Path(tempfile.mkdtemp(dir=server.folder))
    (folder / "users").write_text('"s2v" ""\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={server.folder} user=s2v\n"
        f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 5432\npool_mode = session\n"
        f"auth_type = trust\nauth_file = {folder / 'users'}\n"
    )
    if server.user:
        shutil.chown(folder, server.user)
    command = [PGBOUNCER, "--quiet", folder / "pgbouncer.ini"]
    with subprocess.Popen(command, user=server.user) as bouncer:
        try:
            while not (folder / ".s.PGSQL.5432").exists():
                assert bouncer.poll() is None
                sleep(0.05)
            yield url.replace(str(server.folder), str(folder))
        finally:
            bouncer.kill()
