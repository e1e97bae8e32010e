"""A real server and a real browser, for the benchmarks, the screenshots and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

PROJECTOR = {"width": 1366, "height": 768}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_SOFTWARE_GL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
_DRAWN = """() => document.querySelector('[data-test-script-state="notRunning"]')
    && document.querySelector('h1, [data-testid="stAlert"]')
    && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')"""


@dataclass(frozen=True)
class Server:
    """A running dashboard."""

    url: str
    process: psutil.Process

    def family(self) -> list[psutil.Process]:
        """The server and its workers."""
        return [self.process, *self.process.children(recursive=True)]


@contextmanager
def serving(store: Path, *flags: str, log: IO[bytes] | None = None) -> Iterator[Server]:
    """``wherelab dashboard`` on a free loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "engine",
        "dashboard",
        f"--port={port}",
        "--no-browser",
        *flags,
    ]
    environment = {**os.environ, "WHERELAB_HOME": str(store)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log)
    try:
        deadline = time.monotonic() + 120
        while not _listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("the dashboard did not start")
            time.sleep(0.05)
        yield Server(f"http://127.0.0.1:{port}", psutil.Process(process.pid))
    finally:
        process.kill()  # its workers end when their pipe closes
        process.wait()


def chromium_path() -> str | None:
    """The browser named by WHERELAB_CHROMIUM, or the one on PATH."""
    names = (os.environ.get("WHERELAB_CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    """A headless browser."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium_path(), args=_QUIET + _SOFTWARE_GL
        )


def new_page(browser: Browser) -> Page:
    """A session of its own, the size of a projector's screen."""
    page = browser.new_context(viewport=PROJECTOR).new_page()  # type: ignore[arg-type]
    page.set_default_timeout(90_000)
    return page


def settle(page: Page, pause_ms: int = 150) -> None:
    """Wait until the page is drawn, and stays so for a moment."""
    while True:
        page.wait_for_function(_DRAWN)
        page.wait_for_timeout(pause_ms)
        if page.evaluate(_DRAWN):
            return


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
