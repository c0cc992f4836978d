"""The committed OpenAPI document. Run as a module, this writes it anew."""

import json
import subprocess
import sys
from pathlib import Path

from nstar.api.app import create_app
from nstar.settings import Settings
from tests.servers import Api, free_port

DOCUMENT = Path(__file__).parents[2] / "openapi" / "openapi.json"
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def test_the_document_has_not_drifted(http):
    assert json.loads(DOCUMENT.read_text()) == http.get("/openapi.json").json(), "run make openapi"


def test_schemathesis_finds_no_failure(tmp_path):
    # Generated jobs may name an OpenML id, which must lead nowhere but this machine.
    with Api(tmp_path / "data", cores=1, openml_url=f"http://127.0.0.1:{free_port()}") as api:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            DOCUMENT,
            "--url",
            api.url,
        ]
        command += ["--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "15"]
        command += [
            "--seed",
            "1",
            "--generation-database",
            "none",
            "--suppress-health-check",
            "all",
        ]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert ended.returncode == 0, ended.stdout[-6000:] + ended.stderr


if __name__ == "__main__":
    document = create_app(Settings(), open_service=None).openapi()
    DOCUMENT.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n")
