import json
import os
import subprocess
import sys

import pytest

from tests.samples import customers

# In a process of its own, since MLflow keeps global state and its imports warn.
READ_BACK = """
import json, mlflow
client = mlflow.MlflowClient()
(run,) = client.search_runs(["0"])
curve = client.get_metric_history(run.info.run_id, "c45/err")
print(json.dumps({
    "status": run.info.status,
    "params": run.data.params,
    "metrics": run.data.metrics,
    "curve": sorted([m.step, m.value] for m in curve),
    "report": mlflow.artifacts.load_text(run.info.artifact_uri + "/nstar/report.html"),
}))
"""


def test_a_result_reads_back_from_a_real_store(tmp_path):
    env = os.environ | {
        "MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/mlflow.db",
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }

    def output(*arguments):
        return json.loads(
            subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=env)
        )

    customers().to_csv(tmp_path / "customers.csv", index=False)
    command = "-m nstar plan customers.csv --label churned --learner c45 --seed 4 --json --mlflow"
    plan = output(*f"{command} --per-example 1 --per-error 2 --score-set-size 1e5".split())
    run = output("-c", READ_BACK)
    assert run["status"] == "FINISHED"
    assert (run["params"]["nstar.label"], run["params"]["nstar.seed"]) == ("churned", "4")
    assert run["curve"] == [[p["n"], pytest.approx(p["err"])] for p in plan["points"]]
    assert run["metrics"]["c45/n_star"] == plan["advice"]["n_star"]
    assert plan["advice"]["summary"][0] in run["report"]
