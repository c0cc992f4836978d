import subprocess
from pathlib import Path

import httpx
import pytest

from tests.samples import QUICK_JOB, customers, refusal, run_job, upload
from tests.servers import Api, find_program


def test_a_full_disk_is_named_and_damages_nothing(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    on_a_small_disk = [find_program("unshare"), "--map-root-user", "--mount", "sh", "-c"]
    on_a_small_disk += ['mount -t tmpfs -o size=8m none "$0" && exec "$@"', str(disk)]
    if subprocess.run([*on_a_small_disk, "true"], capture_output=True).returncode:
        pytest.skip("this system allows no private mount")
    api = Api(disk)
    api.command = on_a_small_disk + api.command

    with api, httpx.Client(base_url=api.url, timeout=180) as http:
        dataset, unwanted = upload(http, customers()), upload(http, customers(seed=1))
        spec = QUICK_JOB | {"dataset": {"id": dataset["id"]}, "label": "churned"}
        job = run_job(http, spec)
        filler = Path(f"/proc/{api.process.pid}/root{disk}/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(2**24))

        file = {"file": customers(5000).to_csv(index=False).encode()}
        assert "disk is full" in refusal(http.post("/v1/datasets", files=file), 507)
        assert "disk is full" in refusal(http.post("/v1/jobs", json=spec), 507)
        assert http.get(f"/v1/jobs/{job['id']}").json() == job

        assert http.delete(f"/v1/datasets/{unwanted['id']}").status_code == 204
        assert not list(filler.parent.rglob(f"{unwanted['hash']}*"))

        filler.unlink()
        assert http.get("/v1/datasets").json()["items"] == [dataset]
        assert run_job(http, spec)["result"] == job["result"]
