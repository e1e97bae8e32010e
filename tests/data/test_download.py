import gzip
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock
from urllib.error import URLError

import pytest

from engine.data import download as downloads
from engine.data.download import blob_id, download
from engine.data.sources import load
from engine.errors import InputError

FILES = {
    f"user_info.{split}.gz": gzip.compress(f"{split}-user\t40\t-74\thello\n".encode())
    for split in ("train", "dev", "test")
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.lstrip("/")
        self.server.asked.append(name)
        content = self.server.instead.get(name, FILES[name])
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", len(FILES[name]))
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *args):
        pass


@pytest.fixture
def server(empty_store, monkeypatch):
    """A local server that stands in for the pinned source."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.instead = [], {}
        local = replace(
            downloads.DOWNLOADS["geotext"],
            base_url=f"http://127.0.0.1:{server.server_port}",
            files={name: blob_id(content) for name, content in FILES.items()},
        )
        monkeypatch.setitem(downloads.DOWNLOADS, "geotext", local)
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_blob_ids_are_gits():
    assert blob_id(b"") == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


def test_a_download_is_fetched_once_and_then_has_a_name(server):
    dataset = download("geotext")
    assert dataset.splits == {"train": 1, "dev": 1, "test": 1}
    assert download("geotext") == load("geotext") == dataset
    assert server.asked == list(FILES)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (FILES["user_info.dev.gz"][:9], "cut off"),
        (FILES["user_info.dev.gz"][::-1], "corrupt"),
        (None, "Not Found"),
    ],
    ids=["cut", "corrupt", "absent"],
)
def test_a_bad_file_is_not_kept_and_the_next_try_resumes(server, content, cause):
    server.instead["user_info.dev.gz"] = content
    with pytest.raises(InputError, match=cause):
        download("geotext")
    assert [file.name for file in downloads.folder("geotext").iterdir()] == ["user_info.train.gz"]
    server.instead.clear()
    assert download("geotext").rows == 3
    assert server.asked.count("user_info.train.gz") == 1


def test_offline_it_says_what_to_put_where_and_then_uses_it(server, monkeypatch):
    monkeypatch.setattr("urllib.request.urlopen", Mock(side_effect=URLError("no network")))
    with pytest.raises(InputError) as refusal:
        download("geotext")
    folder = downloads.folder("geotext")
    assert all(part in str(refusal.value) for part in (*FILES, str(folder), "no network"))
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    assert load("geotext") == download("geotext")


def test_an_unknown_download(server):
    with pytest.raises(InputError, match="the downloads are geotext"):
        download("twitter")
