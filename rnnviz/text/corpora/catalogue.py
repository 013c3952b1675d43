"""Public corpora, downloaded on request. Nothing else in rnnviz uses the network."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.locator import resource, user_folder
from rnnviz.progress import Progress, no_progress, part_of

_TIMEOUT_SECONDS = 10
_BUSY = (429, 502, 503, 504)
_RETRY_SECONDS = (0.5, 1.0, 2.0)


@dataclass(frozen=True)
class Download:
    file: str
    url: str
    sha256: str
    size: int

    @property
    def path(self) -> Path:
        return user_folder("cache") / "corpora" / self.file


@dataclass(frozen=True)
class CorpusInfo:
    """Pass the title, the description and the terms through `tr` to show them."""

    title: str
    description: str
    terms: str
    defaults: Mapping[str, object]
    parts: Mapping[str, Download]  # "train", and perhaps "train-2"…, "valid" and "test"

    @property
    def needed(self) -> list[Download]:
        return [download for part, download in self.parts.items() if part != "test"]

    @property
    def size(self) -> int:
        """Bytes to download before training can start."""
        return sum(download.size for download in self.needed)


def _read_catalogue() -> dict[str, CorpusInfo]:
    entries = json.loads(resource("corpora", "catalogue.json").read_text(encoding="utf-8"))
    for entry in entries.values():
        entry["parts"] = {part: Download(**fields) for part, fields in entry["parts"].items()}
    return {name: CorpusInfo(**entry) for name, entry in entries.items()}


CATALOGUE = _read_catalogue()


def find(name: str) -> tuple[CorpusInfo, Download] | None:
    """What a name stands for: "ptb" is a training part, "ptb-valid" and "ptb-test" the others."""
    if name in CATALOGUE:
        return CATALOGUE[name], CATALOGUE[name].parts["train"]
    corpus, _, part = name.rpartition("-")
    if corpus in CATALOGUE and part in CATALOGUE[corpus].parts:
        return CATALOGUE[corpus], CATALOGUE[corpus].parts[part]
    return None


def missing(name: str) -> list[Download]:
    """What training on it would have to download first."""
    found = find(name)
    assert found is not None
    entry, download = found
    needed = entry.needed if name in CATALOGUE else [download]
    return [part for part in needed if not part.path.is_file()]


def is_cached(name: str) -> bool:
    return find(name) is not None and not missing(name)


def fetch_named(name: str, progress: Progress = no_progress) -> Path:
    """Its file; or if it has several to train on, their folder."""
    found = find(name)
    assert found is not None
    more = [d for part, d in found[0].parts.items() if name in CATALOGUE and "train-" in part]
    for index, download in enumerate(files := [found[1], *more]):
        path = fetch(download, part_of(progress, index / len(files), (index + 1) / len(files)))
    return path.parent if more else path


def fetch(download: Download, progress: Progress = no_progress) -> Path:
    """The cached file, downloaded first if it is missing or its hash is wrong."""
    import requests

    try:
        for wait in _RETRY_SECONDS:
            try:
                return _retrieve(download, progress)
            except requests.HTTPError as error:
                if error.response.status_code not in _BUSY:
                    raise
            for _ in range(round(wait * 10)):
                progress(0)  # so that it can be cancelled
                time.sleep(0.1)
        return _retrieve(download, progress)
    except requests.HTTPError as error:
        raise RnnvizError(
            "The server refused to send “{file}” ({reason}). Try again later.",
            file=download.file,
            reason=error,
        ) from error
    except requests.RequestException as error:
        raise RnnvizError(
            "“{file}” could not be downloaded: {cause}. Try again, or fetch {url} elsewhere and "
            "save it as {path}.",
            file=download.file,
            cause=_cause(error),
            url=download.url,
            path=download.path,
        ) from error
    except OSError as error:
        raise RnnvizError(
            "The download cannot be saved in {folder}: {reason}.",
            folder=download.path.parent,
            reason=error.strerror or error,
        ) from error
    except ValueError as error:
        raise RnnvizError(
            "The download of “{file}” does not have the expected hash and was discarded. A proxy "
            "or a sign-in page may have replaced it.",
            file=download.file,
        ) from error


def _retrieve(download: Download, progress: Progress) -> Path:
    import pooch

    pooch.get_logger().setLevel("ERROR")
    progress(0)
    downloader = pooch.HTTPDownloader(
        progressbar=_ProgressBar(download.size, progress), timeout=_TIMEOUT_SECONDS
    )
    folder = download.path.parent
    folder.mkdir(parents=True, exist_ok=True)
    pooch.retrieve(
        download.url, f"sha256:{download.sha256}", download.path.name, folder, downloader=downloader
    )
    return download.path


def _cause(error: Exception) -> Message:
    from requests import exceptions

    if isinstance(error, exceptions.SSLError):
        return Message(
            "the secure connection failed, as with a certificate that is not trusted (if your "
            "network has its own, name its file in REQUESTS_CA_BUNDLE)"
        )
    if isinstance(error, exceptions.ProxyError):
        return Message("the proxy does not answer (see HTTPS_PROXY, or the system's settings)")
    if isinstance(error, exceptions.ChunkedEncodingError) or "Connection aborted" in str(error):
        return Message("the transfer was cut off")
    if isinstance(error, exceptions.Timeout) or "timed out" in str(error):
        return Message("the server did not answer in time")
    return Message("this computer seems to be offline")


class _ProgressBar:
    """The part of tqdm's interface that pooch calls."""

    def __init__(self, size: int, progress: Progress) -> None:
        self.total = self._size = size
        self._progress = progress
        self._done = 0

    def update(self, count: int) -> None:
        self._done += count
        self._progress(min(1.0, self._done / self._size))

    def reset(self) -> None:
        """pooch resets a finished bar in order to fill it, which would look like a restart."""

    def close(self) -> None:
        self._progress(1.0)
