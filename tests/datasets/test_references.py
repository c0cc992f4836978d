import gzip
import hashlib
import json
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import get_args

import brotli
import numpy as np
import pytest
import zstandard
from pydantic import ValidationError

from nstar.datasets.encoding import encode
from nstar.datasets.sources import downloads
from nstar.datasets.sources.allowed import check_url
from nstar.datasets.sources.openml import _is_openml
from nstar.datasets.sources.references import load_reference
from nstar.errors import InputError, TooLargeError, UnavailableError
from nstar.schemas.tables import Builtin, DatasetRef, Roles
from nstar.settings import Settings
from tests.datasets.files import codes

CSV = b"x,y\n1,a\n2,b\n"
ARFF = b"""@relation sample
@attribute row numeric
@attribute x numeric
@attribute note string
@attribute y {NA,EU}
@data
1,2.5,a,NA
2,?,b,EU
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        if status is None:
            time.sleep(0.3)
            return
        if status == "trickle":
            with suppress(ConnectionError):
                self.wfile.write(body)
                for _ in range(500):
                    time.sleep(0.01)
                    self.wfile.write(b"x")
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.asked = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def fetch(web, path, options=None, **limits):
    settings = Settings(allowed_urls=[f"{web.url}/data/"], **limits)
    return load_reference(DatasetRef(url=web.url + path, options=options), settings)


# Class counts as the UCI repository documents them.
@pytest.mark.parametrize(
    ("name", "features", "counts"),
    [
        ("iris", 4, [50, 50, 50]),
        ("wine", 13, [59, 71, 48]),
        ("breast-cancer", 30, [357, 212]),
        ("digits", 64, [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]),
        ("tic-tac-toe", 9, [332, 626]),
        ("parity", 7, [64, 64]),
    ],
)
def test_built_in_datasets(name, features, counts):
    assert name in get_args(Builtin)
    table = load_reference(DatasetRef(builtin=name), Settings())
    examples = encode(table, Roles(label="class")).examples
    assert (examples.features.shape[1], np.bincount(examples.labels).tolist()) == (features, counts)


@pytest.mark.parametrize("ref", [{}, {"id": "a", "openml": 1}, {"id": "a", "options": {}}])
def test_a_reference_has_one_source(ref):
    with pytest.raises(ValidationError):
        DatasetRef(**ref)


PREFIXES = Settings(allowed_urls=["https://files.example/data", "s3://bucket/team/"])


@pytest.mark.parametrize(
    "url",
    [
        "https://files.example/data/a.csv",
        "HTTPS://FILES.example:443/d%61ta/my file.csv?signature=..",
        "s3://bucket/team/a..b.csv",
    ],
)
def test_an_address_under_a_prefix_is_allowed_but_none_by_default(url):
    check_url(url, PREFIXES, "url")
    with pytest.raises(InputError, match="NSTAR_ALLOWED_URLS") as refusal:
        check_url(url, Settings(), "url")
    assert "signature" not in refusal.value.detail


@pytest.mark.parametrize(
    "url",
    [
        "http://files.example/data/a.csv",
        "https://files.example:8443/data/a.csv",
        "https://files.example:x/data/a.csv",
        "https://files.example.other.example/data/a.csv",
        "https://files.example@other.example/data/a.csv",
        "https://user:secret@files.example/data/a.csv",
        "https://other.example\\@files.example/data/a.csv",
        "https://other.example/#https://files.example/data/",
        "https://files.example/database/a.csv",
        "https://files.example/data%2Fa.csv",
        "https://files.example/data/../a.csv",
        "https://files.example/data/%2e%2E/a.csv",
        "https://files.example/data/%252e%252e%252fa.csv",
        "https://files.example/data/..%5Ca.csv",
        "https://files.example/data/..;/a.csv",
        "https://files.example/data/.\t./a.csv",
        "s3://bucket/team-b/a.csv",
        "s3://bucket/te%61m/a.csv",
        "s3://bucket-b/team/a.csv",
        "simplecache::s3://bucket/team/a.csv",
    ],
)
def test_an_address_that_only_resembles_a_prefix_is_refused(url):
    with pytest.raises(InputError, match="NSTAR_ALLOWED_URLS") as refusal:
        check_url(url, PREFIXES, "webhook")
    assert refusal.value.field == "webhook"
    assert "secret" not in refusal.value.detail


def test_a_path_on_the_server_is_never_read(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(CSV)
    settings = Settings(allowed_urls=[tmp_path.as_uri(), str(tmp_path)])
    for url in (path.as_uri(), str(path)):
        with pytest.raises(InputError, match="https://"):
            load_reference(DatasetRef(url=url), settings)


def test_a_file_is_fetched_through_allowed_redirects(web):
    web.pages["/data/old"] = (302, {"Location": "new?v=2"}, b"")
    web.pages["/data/new?v=2"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(CSV))
    table = fetch(web, "/data/old", {"types": {"x": "nominal"}})
    assert table.summary.preview == [["1", "a"], ["2", "b"]]


@pytest.mark.parametrize("target", ["/private/a", "../private/a", "/data/%2e%2e/private/a"])
def test_a_redirect_out_of_the_prefix_is_not_followed(web, target):
    web.pages["/data/a"] = (307, {"Location": target}, b"")
    with pytest.raises(InputError, match="NSTAR_ALLOWED_URLS"):
        fetch(web, "/data/a")
    assert web.asked == ["/data/a"]


@pytest.mark.parametrize(
    ("page", "error", "cause"),
    [
        ((404, {}, b""), InputError, "404"),
        ((503, {}, b""), UnavailableError, "503"),
        ((302, {"Location": "/data/a"}, b""), InputError, "redirects more"),
        ((200, {"Content-Length": "90"}, CSV), UnavailableError, "failed"),
        ((200, {"Content-Length": "101"}, b""), TooLargeError, "NSTAR_MAX_UPLOAD_BYTES"),
        ((200, {}, CSV * 10), TooLargeError, "NSTAR_MAX_UPLOAD_BYTES"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(CSV * 10)), TooLargeError, "100 bytes"),
    ],
)
def test_a_failed_download_names_the_cause(web, page, error, cause):
    web.pages["/data/a"] = page
    with pytest.raises(error, match=cause):
        fetch(web, "/data/a", max_upload_bytes=100)


def test_a_download_has_time_limits(web, monkeypatch):
    web.pages = {"/data/silent": (None, {}, b""), "/data/a": (200, {}, CSV)}
    with pytest.raises(UnavailableError, match="NSTAR_MAX_CHUNK_SECONDS"):
        fetch(web, "/data/a", max_chunk_seconds=1e-9)
    monkeypatch.setattr(downloads, "SILENCE_SECONDS", 0.05)
    with pytest.raises(UnavailableError, match="silent"):
        fetch(web, "/data/silent")


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nSlow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_server_that_trickles_is_given_up(web, monkeypatch, start):
    monkeypatch.setattr(downloads, "SECONDS_PER_MIB", 0.2)
    web.pages["/data/a"] = ("trickle", {}, start)
    with pytest.raises(UnavailableError, match="too slow"):
        fetch(web, "/data/a")


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("br", brotli.compress),
        ("zstd", zstandard.compress),
    ],
)
@pytest.mark.parametrize("file", [CSV, gzip.compress(CSV)], ids=["plain", "packed"])
def test_a_server_may_compress_unasked(web, encoding, compress, file):
    web.pages["/data/a"] = (200, {"Content-Encoding": encoding}, compress(file))
    assert fetch(web, "/data/a").summary.preview == [[1, "a"], [2, "b"]]


def test_a_file_is_fetched_from_s3(s3):
    def load(key, **limits):
        settings = Settings(allowed_urls=["s3://bucket/team"], **limits)
        return load_reference(DatasetRef(url=f"s3://bucket/team/{key}"), settings)

    s3.pipe_file("bucket/team/2024/a.csv", CSV)
    assert load("2024/a.csv").summary.rows == 2
    for key in ("b.csv", "2024", "2024/*.csv"):
        with pytest.raises(InputError, match="no file"):
            load(key)
    with pytest.raises(TooLargeError):
        load("2024/a.csv", max_upload_bytes=5)
    with pytest.raises(UnavailableError, match="too slow"):
        load("2024/a.csv", max_chunk_seconds=1e-9)


def from_openml(web, options=None, **description):
    """The reply follows OpenML's `GET /api/v1/json/data/{id}`."""
    description = {
        "id": "61",
        "format": "ARFF",
        "url": f"{web.url}/data/v1/download/61/sample.arff",
        "row_id_attribute": "row",
        "ignore_attribute": ["note"],
        "status": "active",
        "md5_checksum": hashlib.md5(ARFF).hexdigest(),
    } | description
    reply = json.dumps({"data_set_description": description}).encode()
    web.pages.setdefault("/api/v1/json/data/61", (200, {}, reply))
    web.pages["/data/v1/download/61/sample.arff"] = (200, {}, ARFF)
    return load_reference(DatasetRef(openml=61, options=options), Settings(openml_url=web.url))


def test_openml_gives_the_columns_meant_for_modelling(web):
    summary = from_openml(web, status="deactivated").summary
    assert summary.preview == [[2.5, "NA"], [None, "EU"]]
    assert codes(summary) == ["openml_ignored", "openml_inactive"]


def test_an_unknown_openml_dataset_is_refused(web):
    error = json.dumps({"error": {"code": "111", "message": "Unknown dataset"}}).encode()
    web.pages["/api/v1/json/data/61"] = (412, {}, error)
    with pytest.raises(InputError, match="no public dataset 61"):
        from_openml(web)


def test_a_busy_openml_is_worth_asking_again(web):
    error = {"error": {"code": "107", "message": "Database connection error."}}
    web.pages["/api/v1/json/data/61"] = (412, {}, json.dumps(error).encode())
    with pytest.raises(UnavailableError, match="busy"):
        from_openml(web)


def test_an_openml_dataset_takes_options(web):
    assert from_openml(web, {"types": {"x": "nominal"}}).summary.columns[0].type == "nominal"


@pytest.mark.parametrize("home", ["https://openml.org", "https://www.openml.org/"])
def test_openml_may_use_its_own_hosts_and_no_other(home):
    assert _is_openml("https://api.openml.org/data/1", home)
    for host in ("notopenml.org", "openml.org.example", "api.openml.org@other.example"):
        assert not _is_openml(f"https://{host}/data/1", home)


def test_a_damaged_openml_file_is_refused(web):
    with pytest.raises(UnavailableError, match="checksum"):
        from_openml(web, md5_checksum="0" * 32)


def test_openml_cannot_send_a_worker_elsewhere(web):
    with pytest.raises(InputError, match="NSTAR_ALLOWED_URLS"):
        from_openml(web, url=web.url.replace("127.0.0.1", "localhost") + "/a")
    assert web.asked == ["/api/v1/json/data/61"]
