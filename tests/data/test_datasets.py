"""Every download here comes from a server that the test starts on 127.0.0.1."""

import dataclasses
import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from bandit_hpo.data import datasets, fetch_london, fetch_victoria

CONTENT = b"time,load\n2024-01-01T00:00Z,1\n"


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path / "cache" / project)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requests, server.status, server.content = 0, 200, CONTENT
        server.url = f"http://127.0.0.1:{server.server_port}/load.csv"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def published(server, monkeypatch):
    monkeypatch.delenv("BANDIT_HPO_DATA", raising=False)
    sha256 = hashlib.sha256(CONTENT).hexdigest()
    return datasets.PublicFile(path="grid/load.csv", url=server.url, sha256=sha256)


@pytest.fixture
def own_copy(published, tmp_path, monkeypatch):
    monkeypatch.setenv("BANDIT_HPO_DATA", str(tmp_path / "own"))
    path = tmp_path / "own" / published.path
    path.parent.mkdir(parents=True)
    return path


def test_a_file_is_downloaded_once_and_again_only_if_the_cache_is_damaged(published, server, cache):
    path = published.fetch()
    assert path == cache / "bandit-hpo/grid/load.csv"
    assert (published.fetch().read_bytes(), server.requests) == (CONTENT, 1)
    path.write_bytes(CONTENT[:5])
    assert (published.fetch().read_bytes(), server.requests) == (CONTENT, 2)


def test_the_users_copy_comes_first(published, server, own_copy):
    own_copy.write_bytes(CONTENT)
    assert (published.fetch(), server.requests) == (own_copy, 0)


def test_the_users_folder_is_never_written_to(published, own_copy):
    assert published.fetch().read_bytes() == CONTENT
    assert not own_copy.exists()
    own_copy.write_bytes(b"edited")
    with pytest.raises(ValueError, match=r"load\.csv differs from the published file"):
        published.fetch()
    assert own_copy.read_bytes() == b"edited"


@pytest.mark.parametrize(
    ("status", "content", "message"),
    [
        (200, CONTENT.upper(), "wrong checksum"),
        (200, CONTENT[:9], "could not download"),
        (404, CONTENT, "HTTPError"),
    ],
    ids=["altered", "cut short", "gone"],
)
def test_a_bad_download_is_explained_and_not_kept(published, server, cache, status, content, message):
    server.status, server.content = status, content
    with pytest.raises(OSError, match=message):
        published.fetch()
    assert not [path for path in cache.rglob("*") if path.is_file()]


def test_offline_the_error_says_where_to_put_the_file_and_the_cache_still_serves(published):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # Held but not listening, so connections are refused.
        offline = dataclasses.replace(published, url=f"http://127.0.0.1:{deaf.getsockname()[1]}/load.csv")
        with pytest.raises(OSError, match=r"ConnectionError.*grid/load\.csv .* set BANDIT_HPO_DATA"):
            offline.fetch()
        assert published.fetch() == offline.fetch()


@pytest.mark.parametrize(
    ("name", "fetch", "header"),
    [("LONDON", fetch_london, "date_time,demand"), ("VICTORIA", fetch_victoria, "Time,Demand")],
)
def test_the_checksums_are_those_of_the_real_files(name, fetch, header, real_data, server, monkeypatch):
    monkeypatch.setattr(datasets, name, dataclasses.replace(getattr(datasets, name), url=server.url))
    assert fetch().is_relative_to(real_data.absolute())
    assert fetch().read_text().startswith(header)
