"""Every store that a release wrote opens whole: its data, its jobs, and its unfinished work.

Each archive in stores/ holds a data folder, and what the API replied for it at the time.
Run as a module to write one for a new format: python -m tests.jobs.test_released_stores NAME
"""

import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import httpx
import pandas as pd
import pytest

from nstar.schemas.jobs import UNFINISHED
from nstar.settings import Settings
from nstar.store.storage import Storage
from tests.samples import COSTS, ENDLESS_JOB, QUICK_JOB, customers, run_job, upload
from tests.servers import Api, wait_until

STORES = Path(__file__).with_name("stores")
KEY = "a-longer-test-key"
WAIT = {"Prefer": "wait=170"}
KEYS = f"was=a-test-key:{KEY}"  # 0.1.0 took a key that is now too short


def connect(api):
    return httpx.Client(base_url=api.url, headers={"X-API-Key": KEY}, timeout=180)


def holds(new, old):
    """Whether a reply has everything that the old one had. It may have gained fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def cells(data_dir, content_hash):
    return Storage(Settings(data_dir=data_dir)).get(content_hash).frame.to_csv()


@pytest.mark.parametrize("archive", sorted(STORES.glob("*.tar.gz")), ids=lambda path: path.name)
def test_a_released_store_opens_whole(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path, filter="data")
    then = json.loads((tmp_path / "replies.json").read_text())
    with Api(tmp_path / "data", api_keys=KEYS) as api, connect(api) as http:
        for path, reply in then["replies"].items():
            assert holds(http.get(path).json(), reply), path
        for content_hash, table in then["tables"].items():
            assert cells(api.data_dir, content_hash) == table
        assert http.post(
            "/v1/compare", json={"job_id": then["succeeded"], "costs": COSTS}
        ).is_success
        assert http.get(f"/v1/jobs/{then['succeeded']}/report").is_success
        resumed = http.get(f"/v1/jobs/{then['unfinished']}", headers=WAIT).json()
        assert {point["runs"] for point in resumed["result"]["curves"][0]["points"]} == {200}
        for path, order in then.get("orders", {}).items():
            assert http.get(f"{path}/order?round=1").text == order
            assert http.get(path, headers=WAIT).json()["rounds"][0]["review"]["paid"] == 40


def write_store(name):
    frame = customers(120).assign(
        joined=pd.date_range("2024-01-01", periods=120),
        note=[f"Zoë called about order number {i}" for i in range(120)],
    )
    with tempfile.TemporaryDirectory() as folder:
        with Api(Path(folder) / "data", api_keys=KEYS) as api, connect(api) as http:
            spec = {"dataset": {"id": upload(http, frame)["id"]}, "label": "churned"}
            learners = [{"name": "c45"}, {"name": "knn", "params": {"n_neighbors": 20}}]
            succeeded = run_job(
                http, spec | {"learners": learners, "costs": COSTS, "tags": ["kept"]}
            )
            assert succeeded["status"] == "succeeded"
            failed = run_job(http, QUICK_JOB | {"protocol": {"name": "auto", "sizes": [500, 600]}})
            canceled = http.post(
                "/v1/jobs", json=ENDLESS_JOB | {"dataset": {"builtin": "iris"}}
            ).json()
            http.post(f"/v1/jobs/{canceled['id']}/cancel")
            truth = customers(200, seed=1)
            plan = {"dataset": {"id": upload(http, customers(120))["id"]}, "order_size": 40}
            plan["pool"] = {"id": upload(http, truth.drop(columns="churned"))["id"]}
            plan = http.post("/v1/plans", json=spec | plan | {"costs": COSTS}).headers["Location"]
            order = http.get(f"{plan}/order", headers=WAIT).text
            rows = pd.read_csv(io.StringIO(order)).nstar_row
            labels = truth.churned[rows].to_csv(index_label="nstar_row")
            paths = [f"/v1/jobs/{job['id']}" for job in (succeeded, failed, canceled)]
            replies = {
                path: http.get(path).json()
                for path in [*paths, "/v1/datasets", "/v1/jobs?tag=kept"]
            }
            long = {"name": "holdout", "repeats": 200, "sizes": [20, 40, 60, 80]}
            job = http.post(
                "/v1/jobs", json=spec | {"learners": [{"name": "decision_tree"}], "protocol": long}
            )
            wait_until(lambda: http.get(job.headers["Location"]).json()["progress"]["done"])
            assert http.get(job.headers["Location"]).json()["status"] == "running"
            assert (
                http.post(f"{plan}/labels", files={"file": labels}).json()["status"] in UNFINISHED
            )
            api.kill()
        api.log.unlink()
        hashes = [dataset["hash"] for dataset in replies["/v1/datasets"]["items"]]
        then = {
            "replies": replies,
            "tables": {content_hash: cells(api.data_dir, content_hash) for content_hash in hashes},
            "orders": {plan: order},
            "succeeded": succeeded["id"],
            "unfinished": job.json()["id"],
        }
        (Path(folder) / "replies.json").write_text(json.dumps(then))
        shutil.make_archive(STORES / name, "gztar", folder)


if __name__ == "__main__":
    write_store(sys.argv[1])
