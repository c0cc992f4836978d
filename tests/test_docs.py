"""The examples in the README and in docs/ run as written, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from nstar.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"python": [sys.executable, "-c"], "bash": ["bash", "-euo", "pipefail", "-c"]}


def examples(page):
    """The page's examples as one script for each language, in order of first appearance."""
    scripts = {}
    for language, code in re.findall(
        r"^```(python|bash)\n(.*?)^```", page.read_text(), re.M | re.S
    ):
        scripts[language] = scripts.get(language, "") + code
    return scripts


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, api, tmp_path):
    (tmp_path / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\n")
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "CURL_HOME": str(tmp_path),
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }
    for language, script in examples(page).items():
        command = [
            *RUNNERS[language],
            re.sub(r"(127\.0\.0\.1|localhost):8000", f"127.0.0.1:{api.port}", script),
        ]
        ended = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout[-1500:] + ended.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "operations.md").read_text()
    assert [name for name in Settings.model_fields if f"`NSTAR_{name.upper()}`" not in page] == []
