"""How long the page keeps its user waiting, in headless Chromium against a service of its own.

    python -m benchmarks.page [--rows 20000] [--screenshot docs/images/page.png]

Each wait stands beside a peer timed in the same run: the same work asked of the API with no
browser, or for the first load, Swagger UI from the same service.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

import httpx
import pandas as pd
from playwright.sync_api import sync_playwright
from sklearn.datasets import make_classification

from benchmarks.tables import timed
from tests.servers import Api

COSTS = {"per_example": 0.5, "per_error": 2, "score_set_size": 1_000_000}
DRAWN = "#answer[aria-busy=false]:not([hidden])"
REDRAWS = 9
# Milliseconds from a changed cost to the new sentence, and to the last chart.
REDRAW = """(price) => new Promise((resolve) => {
    const answer = document.querySelector("#answer"), cost = document.forms.terms.per_example;
    const started = performance.now();
    let sentence;
    const watcher = new MutationObserver((changes) => {
        if (changes.some(({ target }) => target.id === "headline")) sentence ??= performance.now();
        if (!sentence || answer.ariaBusy === "true") return;
        watcher.disconnect();
        resolve([sentence - started, performance.now() - started]);
    });
    watcher.observe(answer, { subtree: true, childList: true, attributeFilter: ["aria-busy"] });
    cost.value = price;
    cost.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def seconds(action, *args):
    return timed(action, *args)[0]


def dataset(folder, rows):
    features, labels = make_classification(rows, 20, n_informative=10, n_classes=3, random_state=0)
    path = folder / f"{rows}.csv"
    pd.DataFrame(features.round(3)).add_prefix("x").assign(label=labels).to_csv(path, index=False)
    return path


def first_load(browser, url, ready):
    with browser.new_context() as empty_cache:
        page = empty_cache.new_page()
        return seconds(lambda: (page.goto(url), page.wait_for_selector(ready)))


def file_to_answer(page, path):
    page.set_input_files("#file", path)
    page.wait_for_selector("#dataset")
    for name, value in COSTS.items():
        page.fill(f"[name={name}]", str(value))
    page.click("#dataset .primary")
    page.wait_for_selector(DRAWN)


def same_job(http, path, learners):
    with path.open("rb") as file:
        stored = http.post("/v1/datasets", files={"file": file}).raise_for_status().json()
    job = {"dataset": {"id": stored["id"]}, "label": "label", "learners": learners, "costs": COSTS}
    job = http.post("/v1/jobs", json=job).raise_for_status().json()
    while job["status"] in ("queued", "running"):
        job = http.get(f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=300"}).json()
    assert job["status"] == "succeeded", job["error"]


def waits(browser, page, http, folder, sizes):
    loads = [
        statistics.median(first_load(browser, f"{http.base_url}{path}", ready) for _ in range(3))
        for path, ready in (("/", "#welcome"), ("/docs", ".opblock"))
    ]
    yield "First load, empty cache", *loads, "Swagger UI"
    ticked = page.locator("[name=learner]:checked").all()
    learners = [{"name": box.get_attribute("value")} for box in ticked]
    same_job(http, dataset(folder, 200), learners)  # starts the service's child processes
    for rows in sizes:
        path = dataset(folder, rows)
        on_page, alone = (
            seconds(file_to_answer, page, path),
            seconds(same_job, http, path, learners),
        )
        yield f"File to answer, {rows:,} rows", on_page, alone, "upload and job"
    body = {"job_id": page.url.partition("=")[2], "costs": COSTS}

    def post(path):
        return seconds(lambda: http.post(path, json=body).raise_for_status())

    redraws = [page.evaluate(REDRAW, 0.1 + step / 20) for step in range(REDRAWS)]
    alone = statistics.median(post("/v1/charts") for _ in range(REDRAWS))
    for part, times in zip(("sentence", "charts"), zip(*redraws, strict=True), strict=True):
        yield f"Changed cost to new {part}", statistics.median(times) / 1000, alone, "`/v1/charts`"
    post("/v1/report")  # starts the renderer

    def download():
        with page.expect_download():
            page.click("[data-save=report]")

    yield "Download the report", seconds(download), post("/v1/report"), "`/v1/report`"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=20_000, help="of the large file")
    parser.add_argument("--screenshot", help="save a picture of the example's answer, and stop")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Api(Path(folder) / "data") as api,
        httpx.Client(base_url=api.url, timeout=3600) as http,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.set_default_timeout(3_600_000)
        page.goto(api.url)
        if arguments.screenshot:
            page.click("[data-example=digits]")
            page.wait_for_selector(DRAWN)
            third = page.locator("[data-chart=learners]").bounding_box()
            clip = {"x": 0, "y": 0, "width": 1440, "height": third["y"] - 1}
            page.screenshot(path=arguments.screenshot, full_page=True, clip=clip)
            return
        print("| Wait | Page, s | Peer | Peer, s | Ratio |\n|---|--:|---|--:|--:|")
        for name, ours, theirs, peer in waits(
            browser, page, http, Path(folder), (500, arguments.rows)
        ):
            print(
                f"| {name} | {ours:.3f} | {peer} | {theirs:.3f} | {ours / theirs:.2f} |", flush=True
            )


if __name__ == "__main__":
    main()
