import json
import os
import subprocess
import sys

import httpx
import pytest

from tests.samples import customers
from tests.servers import Process, free_port

# Each in a process of its own, since MLflow keeps global state and its imports warn.
TWICE_AND_REFUSED = """
import json, sys, mlflow, nstar
from nstar.errors import NstarError
from nstar.schemas.results import Result
from nstar.sdk.tracking import log_to_mlflow

first = Result.model_validate_json(sys.stdin.read())
second = first.model_copy(deep=True)
second.provenance.specification["seed"] = 5
with mlflow.start_run() as run:
    ids = [log_to_mlflow(result, report="A report") for result in (first, second)]
mlflow.set_tracking_uri("nonsense://me:hunter2@tracking.example")
try:
    log_to_mlflow(first, report="A report")
except NstarError as error:
    print(json.dumps([run.info.run_id, *ids, error.detail]))
"""


class Tracking(Process):
    def __init__(self, folder):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        env = os.environ | {
            "_MLFLOW_SERVER_FILE_STORE": f"sqlite:///{folder}/mlflow.db",
            "_MLFLOW_SERVER_ARTIFACT_ROOT": str(folder / "artifacts"),
            "MLFLOW_DISABLE_TELEMETRY": "true",
        }
        command = [sys.executable, "-m", "flask", "--app", "mlflow.server", "run", "--port", port]
        super().__init__(command, folder / "mlflow.log", env)

    def is_ready(self):
        return "Running on" in self.output()

    def ask(self, path, **query):
        return httpx.get(f"{self.url}/api/2.0/mlflow/{path}", params=query).json()

    def logged(self, run_id, kind):
        entries = self.ask("runs/get", run_id=run_id)["run"]["data"][kind]
        return {entry["key"]: entry["value"] for entry in entries}


def test_results_read_back_from_a_real_server(tmp_path):
    def output(*arguments, **options):
        env = os.environ | {"MLFLOW_TRACKING_URI": server.url, "MLFLOW_DISABLE_TELEMETRY": "true"}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True, **options)

    customers().to_csv(tmp_path / "customers.csv", index=False)
    command = "-m nstar plan customers.csv --label churned --learner c45 --seed 4 --json --mlflow"
    costs = "--per-example 1 --per-error 2 --score-set-size 1e5"
    with Tracking(tmp_path) as server:
        plan = json.loads(output(*f"{command} {costs}".split()))
        (files,) = tmp_path.glob("artifacts/0/*/artifacts/nstar")
        run_id = files.parents[1].name
        assert server.ask("runs/get", run_id=run_id)["run"]["info"]["status"] == "FINISHED"
        params = server.logged(run_id, "params")
        assert (params["nstar.label"], params["nstar.seed"]) == ("churned", "4")
        curve = server.ask("metrics/get-history", run_id=run_id, metric_key="c45/err")["metrics"]
        assert sorted([m["step"], m["value"]] for m in curve) == [
            [p["n"], pytest.approx(p["err"])] for p in plan["points"]
        ]
        assert server.logged(run_id, "metrics")["c45/n_star"] == plan["advice"]["n_star"]
        assert plan["advice"]["summary"][0] in (files / "report.html").read_text()

        printed = output("-c", TWICE_AND_REFUSED, input=(files / "result.json").read_text())
        active, first, second, refusal = json.loads(printed.splitlines()[-1])
        assert first == active == server.logged(second, "tags")["mlflow.parentRunId"]
        assert [server.logged(run, "params")["nstar.seed"] for run in (first, second)] == ["4", "5"]
        assert "MLFLOW_TRACKING_URI" in refusal
        assert "hunter2" not in refusal
