"""A real PostgreSQL server on loopback, in a folder of its own."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

PASSWORD = "p@ss/w#rd?%41"


def find_programs():
    """The folder that holds initdb, or None. Debian keeps it off the path."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Server:
    def __init__(self, folder):
        self.folder, self.numbers = folder, itertools.count(1)
        self.user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def call(self, program, *arguments):
        command = [find_programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True, timeout=120)

    def url(self, database, user="owner"):
        return f"postgresql://{user}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{database}"

    def connect(self, database, user="owner"):
        import psycopg

        return psycopg.connect(self.url(database, user), autocommit=True)

    def new_database(self):
        name = f"test_{next(self.numbers)}"
        with self.connect("postgres") as connection:
            connection.execute(f"create database {name}")
        return name


@contextmanager
def serve_postgres():
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(Path(scratch))
        (server.folder / "password").write_text(PASSWORD)
        if server.user:
            shutil.chown(scratch, server.user)
        server.call(
            "initdb", "-Uowner", "--pwfile=password", "-Ascram-sha-256", "-EUTF8", "--no-locale", "-N"
        )
        options = f"-h 127.0.0.1 -p {server.port} -k '' -F"
        server.call("pg_ctl", "start", "-o", options, "-l", "log")
        try:
            yield server
        finally:
            server.call("pg_ctl", "stop", "-m", "immediate")
