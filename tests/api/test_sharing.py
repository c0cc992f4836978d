"""Two keys on one service: neither stalls the other, and no secret or raw file is left about."""

import gzip
import json
import os
import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from tests.samples import COSTS, ENDLESS_JOB, POINTS, QUICK_JOB, customers, run_job, upload
from tests.servers import Api, wait_until

SECRET = "S3CR3T"  # every secret here holds it
KEYS = {"greedy": f"a-greedy-key-{SECRET}", "modest": f"a-modest-key-{SECRET}"}
LOG_TO_MLFLOW = """
import sys, nstar
url, key, job = sys.argv[1:]
nstar.log_to_mlflow(nstar.Client(url, key).job(job).result, report="Read above")
"""


class Server(ThreadingHTTPServer):
    request_queue_size = 64


class Neighbour(BaseHTTPRequestHandler):
    """Serves a table and takes webhooks. Under /slow it never finishes."""

    def do_GET(self):
        self.send_response(404 if "gone" in self.path else 200, f"About {self.path}")
        self.end_headers()
        self.wfile.write(customers().to_csv(index=False).encode())
        self.trickle_if_slow()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.heard.append(body.decode() + str(self.headers))
        self.wfile.write(b"HTTP/1.0 204 No Content\r\nPadding: ")
        self.trickle_if_slow()
        with suppress(ConnectionError):
            self.wfile.write(b"x\r\n\r\n")

    def trickle_if_slow(self):
        if self.path.startswith("/slow"):
            self.server.trickling.append(self.command)
            with suppress(ConnectionError):
                while True:
                    self.wfile.write(b"x")
                    time.sleep(0.2)
            self.server.trickling.remove(self.command)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def neighbour():
    with Server(("127.0.0.1", 0), Neighbour) as server:
        server.heard, server.trickling = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def shared(tmp_path_factory, neighbour):
    api = Api(
        tmp_path_factory.mktemp("sharing") / "data",
        api_keys=",".join(f"{name}:{key}" for name, key in KEYS.items()),
        allowed_urls=neighbour.url,
        webhook_secret=f"whsec_{SECRET * 7}",
    )
    api.temporary = tmp_path_factory.mktemp("t")
    api.env["TMPDIR"] = str(api.temporary)
    with api:
        yield api


def connect(api, name):
    return httpx.Client(base_url=api.url, headers={"X-API-Key": KEYS[name]}, timeout=180)


@pytest.fixture
def greedy(shared):
    with connect(shared, "greedy") as client:
        yield client


@pytest.fixture
def modest(shared):
    with connect(shared, "modest") as client:
        yield client


def send(stack, request, times):
    """Connections on which the request has gone out, and which hang up when the stack closes."""
    lines = [f"{request.method} {request.url.path} HTTP/1.1"]
    lines += [f"{name}: {value}" for name, value in request.headers.multi_items()]
    message = "\r\n".join([*lines, "", ""]).encode() + request.read()
    address = request.url.host, request.url.port
    connections = [stack.enter_context(socket.create_connection(address)) for _ in range(times)]
    for connection in connections:
        connection.sendall(message)
    return connections


def answered(connections):
    return len(select.select(connections, [], [], 0)[0])


def hung_up(api, route):
    events = map(json.loads, api.output().split("\n")[:-1])
    return sum((event.get("route"), event.get("status")) == (route, 499) for event in events)


def named_files(api):
    """What a kill at this moment would leave in the temporary folder."""
    return [path for path in api.temporary.rglob("*") if path.is_file()]


def test_uploads_block_no_other_key_leave_no_file_and_stop_with_their_sender(
    shared, greedy, modest
):
    rows = gzip.compress(b'1,"a b",2024-01-02,x,"3,5"\n' * 100_000)
    long_read = gzip.compress(b"a,b,c,d,e\nragged\n") + rows * 95
    request = greedy.build_request("POST", "/v1/datasets", files={"file": long_read})
    with ExitStack() as stack:
        waiting = send(stack, request, 5)
        assert upload(modest, customers())["rows"] == 300
        assert (answered(waiting), named_files(shared)) == (0, [])
    wait_until(lambda: hung_up(shared, "/v1/datasets") == 5)
    assert greedy.get("/v1/datasets").json()["items"] == []


def test_a_small_body_that_asks_much_blocks_nobody(greedy, modest):
    tiers = [{"from_quantity": 1000 * (i + 1), "per_example": 1 + i % 3} for i in range(20)]
    body = {
        "points": POINTS,
        "costs": COSTS | {"tiers": tiers},
        "cost_ratios": list(range(1000, 51_000, 1000)),
        "owned": 0,
        "sizes": list(range(100, 100_100, 100)),
    }
    with ExitStack() as stack:
        waiting = send(stack, greedy.build_request("POST", "/v1/optimize", json=body), 8)
        assert modest.post("/v1/fit", json={"points": POINTS}).is_success
        assert answered(waiting) < 8
        assert all(connection.recv(12) == b"HTTP/1.1 200" for connection in waiting)


def test_waiting_stops_with_its_client(shared, greedy):
    job = greedy.post("/v1/jobs", json=ENDLESS_JOB).headers["Location"]
    prefer = [("Prefer", "respond-async"), ("Prefer", "wait=300")]
    with ExitStack() as patient:
        (stays,) = send(patient, greedy.build_request("GET", job, headers=prefer), 1)
        with ExitStack() as stack:
            send(stack, greedy.build_request("GET", job, headers=prefer), 50)
        wait_until(lambda: hung_up(shared, "/v1/jobs/{id}") == 50)
        assert not answered([stays])
        greedy.post(f"{job}/cancel")
        assert b"wait=300" in stays.recv(4096)


def test_a_download_leaves_no_file(shared, greedy, neighbour):
    spec = QUICK_JOB | {"dataset": {"url": f"{neighbour.url}/slow.csv"}}
    job = greedy.post("/v1/jobs", json=spec).headers["Location"]
    wait_until(lambda: "GET" in neighbour.trickling)
    greedy.post(f"{job}/cancel")
    wait_until(lambda: "GET" not in neighbour.trickling)
    assert named_files(shared) == []


def test_a_receiver_that_trickles_delays_no_other(greedy, neighbour):
    def cancelled_job(path):
        job = greedy.post("/v1/jobs", json=ENDLESS_JOB | {"webhook_url": neighbour.url + path})
        return greedy.post(f"{job.headers['Location']}/cancel").json()["id"]

    for _ in range(20):
        cancelled_job("/slow")
    other = cancelled_job("/quick")
    wait_until(lambda: any(other in message for message in neighbour.heard))
    assert len(neighbour.heard) <= 17  # none of the slow ones has yet been given up


def test_no_secret_comes_back(shared, modest, neighbour, tmp_path):
    def job_on(path, **changes):
        source = {"url": f"{neighbour.url}{path}?signature={SECRET}#{SECRET}"}
        hook = f"{neighbour.url}/hook/{SECRET}?token={SECRET}"
        spec = {"dataset": source, "test_dataset": source, "label": "churned", "webhook_url": hook}
        return QUICK_JOB | spec | {"costs": COSTS} | changes

    jobs = [run_job(modest, job_on(path)) for path in ("/customers.csv", "/gone.csv")]
    assert [job["status"] for job in jobs] == ["succeeded", "failed"]
    assert jobs[0]["spec"]["dataset"]["url"] == f"{neighbour.url}/customers.csv"
    paths = ["/v1/jobs", "/v1/datasets", "/metrics"]
    paths += [f"/v1/jobs/{j['id']}{part}" for j in jobs for part in ("", "/events", "/report")]
    replies = [modest.get(path) for path in paths]
    replies.append(modest.post("/v1/charts", json={"job_id": jobs[0]["id"]}))
    for wrong in (
        {"dataset": f"https://a.example/?s={SECRET}"},
        {"dataset": {"url": f"https://me:{SECRET}@a.example/"}},
        {"dataset": {"url": f"https://a.example/?s={SECRET * 2000}"}},
        {"webhook_url": f"https://a.example/{SECRET}"},
        {"webhook_url": f"https://a.example/{SECRET * 2000}"},
    ):
        replies.append(modest.post("/v1/jobs", json=job_on("/customers.csv", **wrong)))
        assert replies[-1].status_code == 422
    wait_until(lambda: all(job["id"] in "".join(neighbour.heard) for job in jobs))

    tracking = {"MLFLOW_TRACKING_URI": tmp_path.as_uri() + "/runs", "MLFLOW_ALLOW_FILE_STORE": "1"}
    env = os.environ | tracking | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    command = [sys.executable, "-c", LOG_TO_MLFLOW, shared.url, KEYS["modest"], jobs[0]["id"]]
    subprocess.run(command, env=env, cwd=tmp_path, check=True)
    tracked = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert "churned" in tracked

    places = {f"reply {i}": f"{reply.headers}{reply.text}" for i, reply in enumerate(replies)}
    places |= {"jobs": json.dumps(jobs), "log": shared.output(), "hooks": "".join(neighbour.heard)}
    places["mlflow"] = tracked
    assert [place for place, text in places.items() if SECRET in text] == []
