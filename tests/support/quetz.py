"""A real Quetz on loopback, from PyPI."""

import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import urllib.request
from dataclasses import dataclass

from .packaging import conda, environment, run
from .servers import free_port, wait_until_ready

REQUIREMENTS = ("quetz-server==0.10.4", "fastapi==0.109.*", "setuptools<80")


@dataclass
class Quetz:
    url: str
    browser: urllib.request.OpenerDirector

    def post(self, path, fields):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(
            f"{self.url}/api/{path}", json.dumps(fields).encode(), headers
        )
        with self.browser.open(request) as response:
            return json.load(response)

    def new_channel(self, name, private):
        """Its URL, and a key that may upload to it."""
        self.post("channels", {"name": name, "private": private})
        roles = [{"role": "owner", "channel": name}]
        return f"{self.url}/get/{name}", self.post(
            "api-keys", {"description": name, "roles": roles}
        )["key"]


@contextlib.contextmanager
def quetz(folder):
    prefix, port = folder / "environment", free_port()
    options = ("--prefix", prefix, "--override-channels", "-c", "conda-forge")
    conda("create", *options, "python=3.11", cwd=folder)
    run("uv", "pip", "install", "--python", prefix / "bin/python", *REQUIREMENTS, cwd=folder)
    run(prefix / "bin/quetz", "create", "server", "--dev", "--create-conf", cwd=folder)
    with contextlib.closing(sqlite3.connect(folder / "server/quetz.sqlite")) as database, database:
        database.execute("UPDATE users SET role = 'member'")  # Else none may create a channel.
    command = [prefix / "bin/quetz", "start", "server", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, env=environment(), process_group=0) as process:
        try:
            url = f"http://127.0.0.1:{port}"
            wait_until_ready(f"{url}/api/channels")
            browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor)
            browser.open(f"{url}/api/dummylogin/alice").close()  # One of the accounts of --dev.
            yield Quetz(url, browser)
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # Its workers outlive it otherwise.
