"""A service as a team runs it: with keys, limits, allowed addresses and webhooks."""

import base64
import gzip
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from tests.samples import ENDLESS_JOB, POINTS, QUICK_JOB, customers, refusal, run_job, upload
from tests.servers import Api, nstar_environment, wait_until

KEYS = {"vision": "a-long-k3y-for-vision", "speech": "a-long-k3y-for-speech"}
SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes of test secret!").decode()


class Neighbour(BaseHTTPRequestHandler):
    """Serves one table, and accepts each webhook at the second try."""

    def do_GET(self):
        self.send_response(200 if self.path == "/open/customers.csv" else 404)
        self.end_headers()
        self.wfile.write(customers().to_csv(index=False).encode())

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.heard.append((body, dict(self.headers)))
        self.send_response(500 if len(self.server.heard) % 2 else 204)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def neighbour():
    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def team(tmp_path_factory, neighbour):
    with Api(
        tmp_path_factory.mktemp("team") / "data",
        api_keys=f"vision:{KEYS['vision']},{KEYS['speech']}",
        allowed_urls=f"{neighbour.url}/open/",
        webhook_secret=SECRET,
        max_queued_jobs=2,
        max_body_bytes=10_000,
        max_upload_bytes=100_000,
    ) as api:
        yield api


@pytest.fixture
def vision(team):
    headers = {"Authorization": f"Bearer {KEYS['vision']}"}
    with httpx.Client(base_url=team.url, headers=headers, timeout=180) as client:
        yield client


@pytest.fixture
def speech(team):
    with httpx.Client(base_url=team.url, headers={"X-API-Key": KEYS["speech"]}) as client:
        yield client


@pytest.mark.parametrize(
    "key", [None, "Bearer", "Bearer wrong", "Bearer vision", f"Basic {KEYS['vision']}"]
)
def test_nobody_gets_in_without_a_key(team, key):
    with httpx.Client(base_url=team.url, headers={"Authorization": key} if key else {}) as http:
        for reply in (http.get("/v1/jobs"), http.get("/metrics"), http.post("/v1/fit")):
            assert "API key" in refusal(reply, 401)
            assert reply.headers["WWW-Authenticate"] == "Bearer"
        assert http.get("/healthz").status_code == http.get("/readyz").status_code == 200


def test_each_key_sees_only_its_own(vision, speech):
    dataset = upload(vision, customers())
    spec = QUICK_JOB | {"dataset": {"id": dataset["id"]}, "label": "churned", "tags": ["ours"]}
    job = run_job(vision, spec)["id"]
    for path in ("/v1/jobs", "/v1/jobs?tag=ours", "/v1/datasets"):
        assert vision.get(path).json()["items"]
        assert speech.get(path).json()["items"] == []
    for reply in (
        *(speech.get(f"/v1/jobs/{job}{part}") for part in ("", "/events", "/report")),
        speech.post(f"/v1/jobs/{job}/cancel"),
        speech.delete(f"/v1/jobs/{job}"),
        speech.post("/v1/fit", json={"job_id": job}),
        speech.get(f"/v1/datasets/{dataset['id']}"),
        speech.delete(f"/v1/datasets/{dataset['id']}"),
        speech.post("/v1/jobs", json=spec),
    ):
        assert "There is no" in refusal(reply, 404)
    twin = upload(speech, customers())
    assert speech.delete(f"/v1/datasets/{twin['id']}").status_code == 204
    assert run_job(vision, spec)["status"] == "succeeded"


def test_without_keys_only_this_machines_programs_get_in(api, http, tmp_path):
    assert "Host" in refusal(http.get("/v1/jobs", headers={"Host": "rebound.example"}), 403)
    for origin in ("https://elsewhere.example", "null", "http://127.0.0.1:1"):
        assert "Origin" in refusal(
            http.post("/v1/jobs", json=QUICK_JOB, headers={"Origin": origin}), 403
        )
    assert http.get("/v1/jobs", headers={"Origin": api.url}).is_success
    assert http.get("/v1/jobs", headers={"Host": f"localhost:{api.port}"}).is_success

    command = [sys.executable, "-m", "nstar", "serve", "--host", "0.0.0.0", "--port", str(api.port)]
    ended = subprocess.run(
        command, env=nstar_environment(tmp_path), capture_output=True, timeout=60
    )
    assert (ended.returncode, b"NSTAR_API_KEYS" in ended.stderr) == (2, True)


def test_bodies_past_a_limit(vision):
    body = json.dumps({"points": POINTS * 1000}).encode()
    for path in ("/v1/fit", "/v1/jobs"):
        for content in (body, iter([body])):  # with a declared length, and without
            assert "NSTAR_MAX_BODY_BYTES" in refusal(vision.post(path, content=content), 413)
    table = b"a,b\n" + b"1,2\n" * 300_000
    for file in (table, table[:200_000], gzip.compress(table)):
        assert "NSTAR_MAX_UPLOAD_BYTES" in refusal(
            vision.post("/v1/datasets", files={"file": file}), 413
        )


def test_the_queue_is_limited_for_each_key_and_shows_in_the_metrics(vision, speech):
    waiting = [vision.post("/v1/jobs", json=ENDLESS_JOB).json()["id"] for _ in range(2)]
    assert "NSTAR_MAX_QUEUED_JOBS" in refusal(vision.post("/v1/jobs", json=QUICK_JOB), 429)

    def total(name, **labels):
        families = text_string_to_metric_families(vision.get("/metrics").text)
        samples = [s for family in families for s in family.samples if s.name == name]
        return sum(s.value for s in samples if labels.items() <= s.labels.items())

    wait_until(lambda: total("nstar_queue_depth") > 150)
    assert total("nstar_jobs") == 2
    assert total("nstar_http_requests_total", route="/v1/jobs", status="429") == 1
    other = speech.post("/v1/jobs", json=QUICK_JOB).json()
    for job in waiting:
        vision.post(f"/v1/jobs/{job}/cancel")
    speech.delete(f"/v1/jobs/{other['id']}")
    speech.delete(f"/v1/datasets/{other['dataset_id']}")
    assert total("nstar_queue_depth") == 0
    assert total("nstar_job_seconds", status="canceled", quantile="0.5") > 0


def test_a_worker_fetches_a_reference_and_keeps_it(vision, neighbour):
    def job_on(path):
        return QUICK_JOB | {"dataset": {"url": neighbour.url + path}, "label": "churned"}

    job = run_job(vision, job_on("/open/customers.csv"))
    assert job["result"]["provenance"]["dataset_hash"] == upload(vision, customers())["hash"]
    assert vision.get(f"/v1/datasets/{job['dataset_id']}").json()["rows"] == 300
    assert "404" in run_job(vision, job_on("/open/gone.csv"))["error"]["detail"]
    assert "NSTAR_ALLOWED_URLS" in refusal(vision.post("/v1/jobs", json=job_on("/shut/a.csv")), 422)


def test_a_webhook_is_signed_and_sent_until_it_is_heard(vision, speech, neighbour):
    job = run_job(vision, QUICK_JOB | {"webhook_url": f"{neighbour.url}/open/hook", "tags": ["x"]})
    wait_until(lambda: len(neighbour.heard) == 2)
    assert len({headers["webhook-id"] for _, headers in neighbour.heard}) == 1
    ours, theirs = (http.get("/v1/webhook-secret").json()["secret"] for http in (vision, speech))
    for body, headers in neighbour.heard:
        for other in (theirs, SECRET):
            with pytest.raises(WebhookVerificationError):
                Webhook(other).verify(body, headers)
        event = Webhook(ours).verify(body, headers)
        assert event["type"] == "job.succeeded"
        assert event["data"] == {"id": job["id"], "status": "succeeded", "tags": ["x"]}


def test_logs_carry_ids_and_never_a_key(team, vision):
    reply = vision.post(
        f"/v1/jobs?key={KEYS['vision']}", json=QUICK_JOB, headers={"X-Request-ID": "run-7"}
    )
    vision.get(f"/v1/jobs/{KEYS['vision']}")
    vision.get(reply.headers["Location"], headers={"Prefer": "wait=60"})
    assert reply.headers["X-Request-ID"] == "run-7"
    events = [json.loads(line) for line in team.output().splitlines()]
    about_the_job = [event for event in events if event.get("job_id") == reply.json()["id"]]
    assert "run-7" in [event.get("request_id") for event in about_the_job]
    assert "job reviewed" in [event["event"] for event in about_the_job]
    assert not any(key in team.output() for key in KEYS.values())
