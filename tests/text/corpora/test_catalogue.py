import hashlib
import threading
from dataclasses import asdict, replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rnnviz import i18n
from rnnviz.errors import CancelledError, RnnvizError
from rnnviz.text.corpora.catalogue import CATALOGUE, Download, is_cached
from rnnviz.text.corpus import TextOptions
from rnnviz.text.sources import encode_source, load_corpus, source_defaults

PARTS = {"train": b" a B <unk> c \n" * 900, "valid": b"a z\n", "test": b"c c B\n"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.files.get(self.path[1:])
        self.send_response(
            self.server.refusals.pop() if self.server.refusals else 200 if body else 404
        )
        if self.server.promised:
            self.send_header("Content-Length", self.server.promised)
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """Points "ptb" at a loopback server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.refusals, server.promised = dict(PARTS), [], 0
        address = f"http://127.0.0.1:{server.server_port}"
        parts = {
            part: Download(part, f"{address}/{part}", hashlib.sha256(body).hexdigest(), len(body))
            for part, body in PARTS.items()
        }
        monkeypatch.setitem(CATALOGUE, "ptb", replace(CATALOGUE["ptb"], parts=parts))
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def load(progress=lambda share: None):
    return load_corpus("ptb", TextOptions(**source_defaults("ptb")), progress)


def test_a_corpus_is_downloaded_once_with_its_own_split(server):
    assert not is_cached("ptb")
    corpus = load()
    assert (corpus.name, len(corpus.train)) == ("ptb", 900 * 5 + 1)
    assert corpus.vocabulary.decode(corpus.valid) == ["<s>", "a", "<unk>", "<s>"]
    assert is_cached("ptb") and not is_cached("ptb-test")
    ids, _ = encode_source("ptb-test", corpus.tokenizer, corpus.vocabulary)
    assert corpus.vocabulary.decode(ids[1:-1]) == ["c", "c", "B"]
    server.files.clear()
    assert load().train.tolist() == corpus.train.tolist()


def test_a_download_is_read_in_the_format_of_its_file(server, monkeypatch):
    body = server.files["poems"] = '[{"paragraphs": ["河水向东流，白云山上走。"]}]'.encode() * 3
    url = f"http://127.0.0.1:{server.server_port}/poems"
    parts = {"train": Download("poems.json", url, hashlib.sha256(body).hexdigest(), len(body))}
    monkeypatch.setitem(CATALOGUE, "tang-poems", replace(CATALOGUE["tang-poems"], parts=parts))
    corpus = load_corpus("tang-poems", TextOptions(**source_defaults("tang-poems")))
    assert "".join(corpus.report.preview) == "河水向东流，白云山上走。\n" * 3


def test_a_damaged_copy_is_fetched_again(server):
    expected = load().report.tokens
    CATALOGUE["ptb"].parts["train"].path.write_bytes(b"damaged")
    assert load().report.tokens == expected


@pytest.mark.parametrize(("body", "cause"), [(b"Please sign in", "hash"), (None, "404")])
def test_a_bad_answer_is_not_kept(server, body, cause):
    server.files["train"] = body
    with pytest.raises(RnnvizError, match=cause):
        load()
    assert not is_cached("ptb")


def test_a_busy_server_is_asked_again(server):
    server.refusals = [503]
    assert load().name == "ptb" and not server.refusals


def test_a_cut_transfer_is_named(server):
    server.promised = 10**6
    with pytest.raises(RnnvizError, match="cut off"):
        load()


def test_a_failed_secure_connection_is_named(server, monkeypatch):
    parts = CATALOGUE["ptb"].parts
    secure = replace(parts["train"], url=parts["train"].url.replace("http:", "https:"))
    monkeypatch.setitem(parts, "train", secure)
    with pytest.raises(RnnvizError, match="certificate"):
        load()


def test_a_dead_proxy_is_named(server, monkeypatch):
    server.shutdown()
    server.server_close()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{server.server_port}")
    with pytest.raises(RnnvizError, match="proxy does not answer"):
        load()


def test_offline(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(RnnvizError, match="offline"):
        load()


def test_cancelling_leaves_nothing_behind(server, private_home):
    def cancel(share):
        if share > 0.1:
            raise CancelledError

    with pytest.raises(CancelledError):
        load(cancel)
    assert not any(path.is_file() for path in private_home.rglob("*"))


@pytest.mark.parametrize("entry", CATALOGUE.values(), ids=CATALOGUE)
def test_entries_are_valid_and_translated(entry):
    assert entry.defaults.items() <= asdict(TextOptions(**entry.defaults)).items()
    for text in (entry.title, entry.description, entry.terms):
        assert i18n.catalogue("zh").gettext(text) != text
