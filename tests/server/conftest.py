import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import requests

TOY_COMMAND = (sys.executable, str(Path(__file__).with_name("fake_models.py")))
PATIENCE = 60  # seconds


class Server:
    """`tureen serve` in a process of its own, on a free loopback port."""

    def __init__(self, folder, flags, command=TOY_COMMAND):
        self.gate = folder / "gate"  # a text with "linger" is held up until this file exists
        self._log = folder / "log"
        self.session = requests.Session()
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "serve", "--port", "0", *map(str, flags)],
                stdout=log,
                stderr=log,
                env=os.environ | {"GATE": str(self.gate), "XDG_DATA_HOME": str(folder)},
            )

    @property
    def log(self):
        return self._log.read_text()

    @property
    def url(self):
        """Ends in a slash."""
        found = self.wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+(?=\n)", self.log))
        return found[0] + "/"

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.02)
        return result

    def request(self, method, path, **options):
        return self.session.request(method, self.url + path, timeout=PATIENCE, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, **fields):
        return self.request("POST", path, json=fields)

    def translate(self, q, source="en", target="de", **fields):
        return self.post("translate", q=q, source=source, target=target, **fields)

    def metric(self, name):
        found = re.search(rf"^{re.escape(name)} (.*)", self.get("metrics").text, re.MULTILINE)
        return float(found[1]) if found else 0.0

    def stop(self):
        self.gate.touch()
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(PATIENCE)


@pytest.fixture(scope="module", autouse=True)
def no_proxy():
    """A proxy in the environment would take the clients off loopback."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        yield


@contextmanager
def _servers(tmp_path_factory):
    with ExitStack() as stack:

        def start(*flags, **options):
            server = Server(tmp_path_factory.mktemp("server"), flags, **options)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def start_server(tmp_path_factory):
    with _servers(tmp_path_factory) as start:
        yield start


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The English-German toy model, with the default settings."""
    with _servers(tmp_path_factory) as start:
        yield start()


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """Three toy models, two keys, a glossary, du as the default, and tight limits."""
    folder = tmp_path_factory.mktemp("settings")
    (folder / "keys").write_text("\ufeff# who may ask\r\nfirst-key  # the shop\r\n\r\n")
    (folder / "terms.tsv").write_text("en\tde\nmoney\tGuthaben\n")
    with _servers(tmp_path_factory) as start:
        yield start(
            *("--model", "bundled", "--model", "to-french", "--model", "from-french"),
            *("--api-key-file", folder / "keys", "--api-key", "second-key"),
            *("--glossary", folder / "terms.tsv", "--formality", "informal"),
            *("--max-characters", 1000, "--max-queue", 1, "--access-log"),
        )


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=path,
            args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
