"""The page in headless Chromium, against a real service."""

import re
from pathlib import Path

import numpy as np
from playwright.sync_api import expect
from pydantic import TypeAdapter

from nstar.schemas.learners import LearnerSpec
from tests.servers import Api

COSTS = {"per_example": 0.5, "per_error": 2, "score_set_size": 100_000}
POINTS = [{"n": 100, "err": 0.3}, {"n": 400, "err": 0.2}, {"n": 1600, "err": 0.14}]
SHEET = "size\terror\n100\t30%\n400\t20%\n1600\t14%\n"
MARKUP = "<img src=x onerror=alert(1)>"
LABEL = "<b>kind</b>  & {{7*7}}"


def csv_file(text, name="table.csv"):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def labelled_rows(header):
    pairs = np.random.default_rng(0).normal(size=(120, 2)).round(2)
    rows = [f"{x},{y},{'<i>in</i>' if x + y > 0 else '=out()'}" for x, y in pairs]
    return "\n".join([header, *rows])


def paste(page, text):
    page.get_by_text("Paste measured points").click()
    page.get_by_label("Sizes and errors").fill(text)
    page.get_by_role("button", name="Use these points").click()


def enter_costs(page):
    page.get_by_label("What does one labelled example cost?").fill("$0.50")
    page.get_by_label("What does one wrong prediction cost?").fill("2")
    page.get_by_label("How many predictions").fill("100,000")


def expect_answer(page, sentence):
    expect(page.locator("#headline")).to_have_text(sentence)
    page.wait_for_selector("#answer[aria-busy=false]:not(.stale)")


def advice(http, **question):
    return http.post("/v1/optimize", json={"costs": COSTS} | question).json()["summary"][0]


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return Path(download.value.path()).read_bytes()


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_dropped_file_leads_to_an_answer_with_its_names_as_text(visit, api, http):
    page = visit(api, width=360)
    files = page.evaluate_handle(
        "([text, name]) => { const d = new DataTransfer(); d.items.add(new File([text], name));"
        " return d }",
        [labelled_rows(f"{MARKUP},{'w' * 120},{LABEL}"), f"{MARKUP}.csv"],
    )
    page.wait_for_selector("#welcome")
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    expect(page.locator("#dataset-size")).to_have_text("120 rows and 3 columns")
    expect(page.locator("#columns")).to_contain_text(MARKUP)
    expect(page.locator("#columns")).to_contain_text("<i>in</i>")
    expect(page.get_by_label("Which column should")).to_have_value(re.compile("^<b>kind</b>"))
    assert fits_its_width(page)

    page.get_by_label("Fast forest").uncheck()
    page.get_by_label("Naive Bayes").check()
    enter_costs(page)
    page.get_by_role("button", name="Measure the learning curve").click()
    page.wait_for_selector("[data-chart=learners] svg")
    job = http.get(f"/v1/jobs/{page.url.partition('#job=')[2]}").json()
    best = job["result"]["comparison"]["best"]
    expect_answer(page, advice(http, job_id=job["id"], learner=best))
    expect(page.locator("#answer-name")).to_contain_text(f"{MARKUP}.csv, predicting <b>kind</b>")
    expect(page.locator("[data-chart=learners] .chosen")).to_contain_text(best)
    expect(page.get_by_label("already have")).to_have_value("120")
    expect(page.locator("main :is(img, b, i), #history :is(img, b, i)")).to_have_count(0)
    assert fits_its_width(page)
    assert page.locator("[data-chart=cost] svg").bounding_box()["width"] < 360

    page.get_by_label("What does one labelled example cost?").fill("7")
    dearer = http.post(
        "/v1/charts", json={"job_id": job["id"], "costs": COSTS | {"per_example": 7}}
    )
    expect_answer(page, dearer.json()["headline"])
    page.reload()
    expect_answer(page, dearer.json()["headline"])


def test_pasted_points_are_owned_and_redrawn_as_costs_change(visit, api, http):
    page = visit(api)
    paste(page, SHEET)
    expect(page.locator("#lead")).to_contain_text("Enter your three costs")
    expect(page.get_by_label("already have")).to_have_value("1,600")
    expect(page.locator("main > :visible").first).to_have_id("answer")
    enter_costs(page)
    expect_answer(page, advice(http, points=POINTS, owned=1600))

    page.get_by_text("Your supplier's price list").click()
    page.get_by_label("Volume prices").fill("20,000  0.1")
    page.get_by_label("How many examples are in a batch?").fill("500")
    costs = COSTS | {"batch_size": 500, "tiers": [{"from_quantity": 20_000, "per_example": 0.1}]}
    reply = http.post("/v1/optimize", json={"points": POINTS, "owned": 1600, "costs": costs}).json()
    expect_answer(page, reply["summary"][0])
    expect(page.locator("[data-chart=cost] svg")).to_contain_text(f"n* = {reply['n_star']:,}")
    page.reload()
    expect_answer(page, reply["summary"][0])

    report = downloaded(page, page.get_by_role("button", name="Download the report"))
    assert reply["summary"][0].encode() in report
    sheet = downloaded(page, page.get_by_role("button", name="Points as CSV"))
    assert sheet.splitlines()[1].startswith(b"100,0.3")
    picture = downloaded(page, page.locator("[data-chart=cost]").get_by_text("PNG"))
    assert picture.startswith(b"\x89PNG")


def test_a_cost_that_cannot_be_used_dims_the_answer_and_says_why(visit, api):
    page = visit(api)
    page.get_by_role("button", name="Six points").click()
    page.wait_for_selector("[data-chart=cost] svg")
    price = page.get_by_label("What does one labelled example cost?")
    for typed, cause in (("0,5", "not a number"), ("", "needs this too"), ("0", "free examples")):
        price.fill(typed)
        expect(page.locator("#terms-problem")).to_contain_text(cause)
        expect(price).to_have_attribute("aria-invalid", "true")
        expect(page.locator("#answer")).to_have_class("stale")
    price.fill("900")
    expect_answer(page, re.compile("^Buy no more"))

    paste(page, SHEET)  # the example's other costs do not carry over to the user's own points
    expect(page.locator("#lead")).to_contain_text("Enter your three costs")
    expect(price).to_have_value("900")
    expect(page.get_by_label("What does one wrong prediction cost?")).to_have_value("")


def test_a_running_job_fills_in_survives_a_reload_and_is_canceled(visit, api, http):
    endless = {
        "dataset": {"builtin": "digits"},
        "label": "class",
        "learners": [{"name": "c45"}],
        "protocol": {"name": "holdout", "repeats": 1000},
    }
    job = http.post("/v1/jobs", json=endless).json()["id"]
    try:
        page = visit(api)
        entry = page.locator(f"#history a[href='#job={job}']")
        entry.click()
        page.wait_for_selector("#running-chart .mark-symbol path")
        line = page.locator("#running-chart .role-mark.mark-line path")
        expect(line).not_to_have_attribute("d", line.get_attribute("d"))
        page.reload()
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#running-state")).to_have_text("The job was canceled.")
        expect(entry).to_contain_text("canceled")
        assert http.get(f"/v1/jobs/{job}").json()["status"] == "canceled"
    finally:
        http.post(f"/v1/jobs/{job}/cancel")


def test_an_ambiguous_file_is_settled_with_a_read_option(visit, api):
    page = visit(api)
    rows = [f"{i},{i * 37 + 101}\t{'ab'[i % 2]}" for i in range(1, 13)]
    page.set_input_files("#file", csv_file("\n".join(["weight\tkind", *rows])))
    expect(page.locator("#problem")).to_contain_text("decimals or thousands")
    expect(page.get_by_label("Decimal mark")).to_be_focused()
    page.get_by_label("Decimal mark").select_option(",")
    page.get_by_role("button", name="Read it again").click()
    expect(page.locator("#columns")).to_contain_text("1.138")
    expect(page.locator("#problem")).to_be_hidden()


def test_a_file_of_points_can_be_read_as_points(visit, api):
    page = visit(api)
    page.set_input_files("#file", csv_file(SHEET))
    page.get_by_role("button", name="This file holds measured points").click()
    expect_answer(page, re.compile("with 1,600 examples"))


def test_the_keyboard_alone_reaches_the_answer_and_the_report(visit, api):
    page = visit(api)

    def tab_to(control, key="Tab"):
        for _ in range(30):
            page.keyboard.press(key)
            if control.evaluate("(control) => control === document.activeElement"):
                return
        raise AssertionError(f"{control} cannot be reached")

    page.wait_for_selector("#welcome")
    tab_to(page.locator("#file"))
    tab_to(page.get_by_role("button", name="Six points"))
    page.keyboard.press("Enter")
    expect(page.locator("#headline")).to_be_focused()
    price = page.get_by_label("What does one labelled example cost?")
    tab_to(price, "Shift+Tab")
    page.keyboard.type("900")
    expect_answer(page, re.compile("^Buy no more"))
    expect(price).to_be_focused()
    tab_to(page.get_by_role("button", name="Download the report"))
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == "nstar-report.html"


def test_the_page_asks_for_a_key_and_keeps_it_out_of_addresses(visit, tmp_path):
    with Api(tmp_path / "data", api_keys="a-key-for-the-page") as keyed:
        page = visit(keyed)
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))
        key = page.get_by_label("API key", exact=True)
        key.fill("wrong")
        key.press("Enter")
        expect(page.locator("#key")).to_contain_text("does not know that key")
        key.fill(" a-key-for-the-page ")
        key.press("Enter")
        page.set_input_files("#file", csv_file(labelled_rows("x,y,class")))
        page.get_by_label("Fast forest").uncheck()
        page.get_by_role("button", name="Measure the learning curve").click()
        expect_answer(page, re.compile("with 120 examples"))
        page.reload()
        expect_answer(page, re.compile("with 120 examples"))
        assert not [address for address in addresses if "a-key-for-the-page" in address]
        page.get_by_role("button", name="Forget API key").click()
        expect(key).to_be_visible()


def test_an_unknown_job_is_explained(visit, api):
    page = visit(api, "/#job=gone")
    expect(page.locator("#problem")).to_contain_text("gone")
    expect(page.locator("#welcome")).to_be_visible()


def test_the_digits_example_is_a_job_that_the_service_accepts(visit, api, http):
    page = visit(api)
    page.get_by_role("button", name="Handwritten digits").click()
    page.wait_for_url(re.compile("#job="))
    job = http.post(f"/v1/jobs/{page.url.partition('#job=')[2]}/cancel").json()
    assert job["spec"]["dataset"]["builtin"] == "digits"
    assert job["spec"]["costs"]["per_example"] == 0.5


def test_every_learner_is_offered(http):
    offered = re.findall(r'name="learner" value="(\w+)"', http.get("/").text)
    learners = TypeAdapter(LearnerSpec).json_schema()
    assert sorted(offered) == sorted(learners["discriminator"]["mapping"])


def test_the_reference_loads_from_the_service_alone(visit, api):
    expect(visit(api, "/docs").locator("[data-path='/v1/report']")).to_be_visible()


def test_the_page_forbids_other_hosts_and_inline_script(http):
    for path in ("/", "/docs", "/web/index.html"):
        policy = http.get(path).headers["content-security-policy"]
        assert "default-src 'self';" in policy
        assert "script-src" not in policy
    assert http.get("/web/..%2Fsettings.py").status_code == 404
