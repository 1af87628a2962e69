import functools
import hashlib
import http.server
import threading
import zipfile
from pathlib import Path

import pytest

from acornslib import FrontEnd, InputError, encode, load_corpus
from acornslib.files import download
from acornslib.files.corpora import fsdd
from acornslib.files.download import Source, fetch

from ...conftest import needs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "n_train", "n_test"),
    [("synthetic", 60, 20), ("caregiver-y2", 60, 20), ("fsdd", 40, 10)],
)
def test_each_named_corpus_has_the_papers_design(name, n_train, n_test):
    needs(name)
    counts = load_corpus(name).counts_table()
    assert counts.shape == (8, 9)
    assert (counts.xs("train", level="split") == n_train).all(axis=None)
    assert (counts.xs("test", level="split") == n_test).all(axis=None)


def test_synthetic_uses_each_carrier_equally_and_repeats_no_utterance(synthetic):
    assert set(synthetic.utterances.groupby(["speaker", "text"]).size()) == {8}
    assert len({row.indices.tobytes() for row in synthetic.counts}) == 2880


@pytest.mark.slow
def test_no_caregiver_test_sentence_is_trained_in_any_voice():
    needs("caregiver-y2")
    corpus = load_corpus("caregiver-y2")
    texts = corpus.utterances.groupby("split").text.agg(set)
    assert len(texts["test"]) == 180
    assert not texts["test"] & texts["train"]
    with pytest.raises(InputError, match="no audio: standardise"):
        encode(corpus, front_end=FrontEnd(standardise=True))


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.delenv("ACORNS_DATA", raising=False)
    monkeypatch.setenv("ACORNS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def test_a_file_is_downloaded_once_and_verified(server):
    Path("served").write_bytes(b"data")
    source = Source("corpus/file", f"{server}/served", hashlib.sha256(b"data").hexdigest())
    with pytest.raises(InputError, match="checksum is wrong"):
        fetch(source._replace(sha256="0" * 64))
    fetch(source).write_bytes(b"damaged")
    assert fetch(source).read_bytes() == b"data"
    Path("served").unlink()
    assert fetch(source).read_bytes() == b"data"


def test_a_busy_server_is_asked_again_and_a_missing_file_is_not(server, monkeypatch):
    handler, answers = http.server.SimpleHTTPRequestHandler, []
    serve = handler.do_GET
    monkeypatch.setattr(
        handler, "do_GET", lambda h: h.send_error(answers.pop()) if answers else serve(h)
    )
    monkeypatch.setattr(download, "BACKOFF_S", 0)
    Path("served").write_bytes(b"data")
    source = Source("corpus/file", f"{server}/served", hashlib.sha256(b"data").hexdigest())
    for statuses, message in [([404], "HTTP 404"), ([503] * 5, "HTTP 503 Service Unavailable")]:
        answers[:] = statuses
        with pytest.raises(InputError, match=message):
            fetch(source)
    answers[:] = [429, 503]
    assert fetch(source).read_bytes() == b"data"


def test_a_failed_download_says_which_file_to_put_where(server, monkeypatch):
    source = Source("corpus/file", f"{server}/absent", hashlib.sha256(b"data").hexdigest())
    with pytest.raises(InputError, match=r"HTTP 404.*FOLDER/corpus/file.*ACORNS_DATA"):
        fetch(source)
    Path("mine/corpus").mkdir(parents=True)
    Path("mine/corpus/file").write_bytes(b"data")
    monkeypatch.setenv("ACORNS_DATA", "mine")
    assert fetch(source) == Path("mine/corpus/file")


def test_an_fsdd_archive_with_other_recordings_is_refused_and_forgotten(server, monkeypatch):
    with zipfile.ZipFile("other.zip", "w") as archive:
        archive.writestr("1_theo_0.wav", "")
    monkeypatch.setattr(fsdd, "ARCHIVE", fsdd.ARCHIVE._replace(url=f"{server}/other.zip"))
    with pytest.raises(InputError, match="lacks the expected recordings"):
        load_corpus("fsdd")
    assert not list(Path("cache").rglob("*.zip"))
