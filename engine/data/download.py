"""Public corpora that may not be shipped, fetched from a pinned source. Imports nothing heavy."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from engine import cache
from engine.data.dataset import Dataset, Task
from engine.errors import InputError
from engine.progress import report

TIMEOUT_SECONDS = 20
MOST_BYTES = 100_000_000  # of one file; GeoText's largest is under a tenth of this


@dataclass(frozen=True)
class Download:
    """A corpus, where it is, and what its makers ask."""

    task: Task
    description: str
    home: str
    terms: str
    citation: str
    base_url: str
    files: dict[str, str]  # name -> Git blob id


DOWNLOADS = {
    "geotext": Download(
        task="users",
        description="GeoText: a week of posts by 9,475 US Twitter users, in the official split.",
        home="https://www.cs.cmu.edu/~ark/GeoText/",
        terms="GeoText (https://www.cs.cmu.edu/~ark/GeoText/) states no licence and asks for a "
        "citation. It holds private people's posts and locations: use it for research, and do not "
        "republish it.",
        citation="Jacob Eisenstein, Brendan O'Connor, Noah A. Smith and Eric P. Xing. 2010. "
        "A Latent Variable Model for Geographic Lexical Variation. EMNLP.",
        base_url="https://raw.githubusercontent.com/arunarn2/GeoLocationTagging/"
        "a7585643774e449a28e11939ec67f4f8d99e1fc6/datasets/cmu",
        files={
            "user_info.train.gz": "5d80dc371c02e04b5fe7468ab3935dd251e89f21",
            "user_info.dev.gz": "ce362f4110b31102ef65c991b188e63164d5504e",
            "user_info.test.gz": "c8f31057d755513c4bc0550d8d6a51223790c3c0",
        },
    )
}


def download(name: str, base_url: str | None = None) -> Dataset:
    """The named corpus. Files that are not yet in its folder are fetched and verified first."""
    from engine.data.sources import load

    if name not in DOWNLOADS:
        raise InputError(
            f"no download is called {name!r}; the downloads are {', '.join(DOWNLOADS)}"
        )
    base_url = (base_url or DOWNLOADS[name].base_url).rstrip("/")
    if not base_url.startswith(("https://", "http://")):
        raise InputError(
            f"a download's source must begin with https:// or http://, not {base_url!r}"
        )
    with cache.locked("downloads", name):
        folder(name).mkdir(parents=True, exist_ok=True)
        for file in missing(name):
            content = _fetch(name, base_url, file)
            if blob_id(content) != DOWNLOADS[name].files[file]:
                raise _failure(name, base_url, f"{file} arrived corrupt: its checksum is wrong")
            with cache.replacing(folder(name) / file) as scratch:
                scratch.write_bytes(content)
    return load(folder(name), name=name)


def folder(name: str) -> Path:
    """Where a download's files are kept, and where they may be put by hand."""
    return cache.folder("downloads", name)


def missing(name: str) -> list[str]:
    """The download's files that are absent from its folder, or are not the pinned ones."""

    def whole(file: Path, blob: str) -> bool:
        small = file.is_file() and file.stat().st_size <= MOST_BYTES
        return small and blob_id(file.read_bytes()) == blob

    return [
        file for file, blob in DOWNLOADS[name].files.items() if not whole(folder(name) / file, blob)
    ]


def blob_id(content: bytes) -> str:
    """The name that Git gives to a file with this content."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _fetch(name: str, base_url: str, file: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    content = bytearray()
    try:
        with urlopen(f"{base_url}/{file}", timeout=TIMEOUT_SECONDS) as response:
            promised = response.length
            while len(content) <= MOST_BYTES and (block := response.read(1 << 18)):
                content += block
                report(f"Downloading {file}", len(content), promised)
    except (OSError, HTTPException, ValueError) as error:
        cause = " ".join(str(getattr(error, "reason", error)).split())
        raise _failure(name, base_url, f"{file} could not be fetched ({cause})") from error
    if len(content) > MOST_BYTES:
        raise _failure(name, base_url, f"{file} is far larger than the real one")
    if promised and len(content) < promised:
        raise _failure(
            name, base_url, f"{file} was cut off at {len(content):,} of {promised:,} bytes"
        )
    return bytes(content)


def _failure(name: str, base_url: str, cause: str) -> InputError:
    wanted = missing(name)
    wrong = [file for file in wanted if (folder(name) / file).exists()]
    return InputError(
        f"{cause}. Try again, or fetch {', '.join(wanted)} from {base_url}/ by other means, "
        f"put them in {folder(name)} and run `wherelab download {name}`"
        + (f"; the {', '.join(wrong)} now there is corrupt" if wrong else "")
    )
