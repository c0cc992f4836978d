"""Orders go out as files, and labels come back as people and their tools save them."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from nstar.errors import ConflictError, InputError
from nstar.reading.files import read_table
from nstar.reading.table import table_from_frame
from nstar.rounds.ledger import Ledger
from nstar.schemas.measurement import Measurement
from nstar.schemas.plans import Conclusion, Order
from nstar.schemas.rounds import RoundRecord
from nstar.schemas.tables import ReadOptions
from nstar.settings import Settings
from tests.samples import customers

TRUTH = customers(200, seed=1)
ROWS = np.random.default_rng(0).permutation(200)[:40].tolist()
LABELS = TRUTH.churned[ROWS].to_dict()


def ordering(rows):
    return Conclusion.model_construct(order=Order.model_construct(rows=rows))


def ledger_of(pilot=None, pool=TRUTH, label="churned", rows=ROWS):
    pilot = table_from_frame(customers(100) if pilot is None else pilot)
    pool = None if pool is None else table_from_frame(pool)
    first = RoundRecord(conclusion=ordering(rows))
    return Ledger(Measurement(label=label), pilot, pool, None, [first])


def filled(ledger, truth=TRUTH):
    order = pd.read_csv(io.BytesIO(ledger.order_file(1, "csv")))
    return order.assign(**{ledger.label.name: truth[ledger.label.name][order.nstar_row].array})


@pytest.fixture
def send(tmp_path):
    def run(ledger, content, order_size=None):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        elif isinstance(content, list):
            content = json.dumps(content)
        path = tmp_path / "labels"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ledger.receive(path, path.name, ReadOptions(), order_size, Settings())

    return run


def messages(receipt):
    return {notice.code: notice.message for notice in receipt.warnings}


def test_an_order_reads_back_as_the_pools_rows_and_hides_their_labels(tmp_path):
    pool = TRUTH.assign(
        joined=pd.date_range("2024-01-01", periods=200, freq="7h"),
        note=[f'Zoë said "no, thanks" {i} times; twice' for i in range(200)],
        change=TRUTH.visits - 6.5,
        vector=list(np.random.default_rng(0).normal(size=(200, 4))),
    )
    (path := tmp_path / "order.csv").write_bytes(ledger_of(pool=pool).order_file(1, "csv"))
    read = read_table(path, path.name, ReadOptions(), Settings()).frame
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert (read.pop("nstar_row").tolist(), read.pop("churned").count()) == (ROWS, 0)
    expected = table_from_frame(pool.drop(columns="churned").iloc[ROWS]).frame
    pd.testing.assert_frame_equal(read, expected)


def test_no_cell_of_an_order_is_a_formula(send):
    texts = ["=1+1", "+49 30", "-2+3", "@SUM(A1)", "\t=A1", "＝A1", "'=A1", "-5", "plain"]
    pool = pd.DataFrame({"=note": texts, "number": -np.arange(9.0) - 0.5})
    ledger = ledger_of(pool.assign(**{"+kind": [*"aab"] * 3}), pool, "+kind", [*range(9)])
    header, *rows = csv.reader(io.StringIO(ledger.order_file(1, "csv").decode()))
    assert header == ["'=note", "number", "nstar_row", "'+kind"]
    assert [row[0] for row in rows] == [
        *("'=1+1", "'+49 30", "'-2+3", "'@SUM(A1)", "'=A1", "'=A1", "''=A1", "-5", "plain")
    ]
    assert rows[0][1] == "-0.5"
    returned = pd.DataFrame([[*row[:3], "a"] for row in rows], columns=header)
    assert send(ledger, returned)[1].added == 9


def as_workbook(frame):
    frame.to_excel(file := io.BytesIO(), index=False, startrow=2)
    return file.getvalue()


@pytest.mark.parametrize(
    "save",
    [
        lambda f: f.sample(frac=1, random_state=0).iloc[:, ::-1],
        lambda f: f.assign(labeller="Ana", remark=""),
        lambda f: f[["nstar_row", "churned"]].rename(columns=str.upper),
        lambda f: f.assign(churned=" " + f.churned.str.title(), spend=f.spend.round()),
        lambda f: f.to_csv(sep=";", decimal=",", index=False).encode("utf-16"),
        lambda f: f.astype({"nstar_row": float}).to_csv(),
        lambda f: f.to_parquet(),
        lambda f: f.to_json(orient="records", lines=True),
        as_workbook,
    ],
)
def test_labels_come_back_in_any_shape(send, save):
    ledger = ledger_of()
    after, receipt = send(ledger, save(filled(ledger)))
    assert (after.labels, receipt.added, receipt.outstanding) == (LABELS, 40, 0)
    again, receipt = send(after, filled(ledger))
    assert again is after
    assert (receipt.added, receipt.repeated) == (0, 40)


def test_a_receipt_accounts_for_every_line(send):
    ledger = ledger_of()
    frame = filled(ledger).iloc[:30].copy()
    frame.loc[:3, "churned"] = [None, "N/A", "Paused", "paused"]
    stray = min(set(range(200)) - set(ROWS))
    more = pd.DataFrame({"nstar_row": [stray, 999, 1.5, None, ROWS[4]], "churned": "other"})
    after, receipt = send(ledger, pd.concat([frame, more, frame.iloc[[5]]]))
    assert after.labels == {ROWS[2]: "Paused", ROWS[3]: "Paused"} | {
        row: LABELS[row] for row in ROWS[5:30]
    }
    assert (receipt.added, receipt.blank, receipt.left_out, receipt.outstanding) == (27, 2, 5, 13)
    said = messages(receipt)
    assert said["not_ordered"].endswith(f"nstar_row {stray}, 999, 1.5, none.")
    assert said["disputed_labels"].endswith(f"nstar_row {ROWS[4]}.")
    assert "'Paused' (2 rows)" in said["new_classes"]


def test_a_correction_is_reported_and_the_old_file_does_not_undo_it(send):
    ledger = ledger_of()
    first, _ = send(ledger, filled(ledger))
    other = {"yes": "no", "no": "yes"}[LABELS[ROWS[0]]]
    mended, receipt = send(first, filled(ledger).iloc[:1].assign(churned=other))
    assert (receipt.changed, mended.labels) == (1, LABELS | {ROWS[0]: other})
    assert f"{ROWS[0]} from '{LABELS[ROWS[0]]}' to '{other}'" in messages(receipt)["changed_labels"]
    assert send(mended, filled(ledger))[0] is mended


def test_a_round_is_done_afresh_until_its_order_has_gone_out(send):
    ledger = ledger_of()
    half, _ = send(ledger, filled(ledger).iloc[:20])
    half.rounds[-1].conclusion = ordering(sorted(set(range(200)) - set(ROWS))[:10])
    whole, _ = send(half, filled(ledger).iloc[20:])
    assert [each.labels for each in whole.rounds] == [{}, LABELS]
    half.rounds[-1].issued = True
    later, _ = send(half, filled(ledger))
    assert [len(each.labels) for each in later.rounds] == [0, 20, 20]


@pytest.mark.parametrize(
    ("classes", "written"),
    [(["true", "false"], ["TRUE", "FALSE"]), (["007", "x"], ["7", "X"]), (["a", "A"], ["a", "A"])],
)
def test_a_class_survives_a_spreadsheet(send, classes, written):
    ledger = ledger_of(customers(100).assign(churned=classes * 50))
    after, receipt = send(ledger, filled(ledger).assign(churned=written * 20))
    assert [after.labels[row] for row in ROWS] == classes * 20
    assert not receipt.warnings


def test_a_word_may_join_classes_that_are_numbers(send):
    ledger = ledger_of(customers(100).assign(churned=[0, 1] * 50))
    after, receipt = send(ledger, filled(ledger).assign(churned=["0", "1.0", "2", "other"] * 10))
    assert [after.labels[row] for row in ROWS[:4]] == [0, 1, 2, "other"]
    assert "2 (10 rows)" in messages(receipt)["new_classes"]


def test_numbers_as_labels(send):
    ledger = ledger_of(label="spend")
    frame = filled(ledger).assign(spend=["1.234,5", "12,5", "unsure", *["3"] * 37])
    after, receipt = send(ledger, frame.to_csv(sep=";", index=False))
    assert [after.labels.get(row) for row in ROWS[:4]] == [1234.5, 12.5, None, 3]
    assert [*messages(receipt)] == ["unreadable_cells"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: f.drop(columns="nstar_row"), "no column 'nstar_row'"),
        (lambda f: f.drop(columns="churned"), "no column 'churned'"),
        (lambda f: f.assign(churned=None), "label column is empty"),
        (lambda f: f.iloc[:0], "no label to take"),
        (lambda f: f.assign(nstar_row=f.nstar_row + 500), "did not order"),
        (lambda f: f.assign(nstar_row=sorted(ROWS)), "sorted without the others"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(send, spoil, cause):
    ledger = ledger_of()
    with pytest.raises(InputError, match=cause):
        send(ledger, spoil(filled(ledger)))


def annotation(value, name="choice", **more):
    return {"result": [{"from_name": name, "to_name": "plan", "value": value}], **more}


def test_label_studios_tasks_go_out_and_its_exports_come_back(send):
    ledger = ledger_of()
    tasks = json.loads(ledger.order_file(1, "label-studio"))
    first = TRUTH.iloc[ROWS[0]]
    shown = {"spend": first.spend, "visits": first.visits, "plan": first.plan}
    assert tasks[0] == {"data": shown | {"nstar_row": ROWS[0]}}

    full = [
        task | {"id": i, "annotations": [annotation({"choices": [LABELS[row]]})]}
        for i, (task, row) in enumerate(zip(tasks, ROWS, strict=True))
    ]
    full[0]["annotations"] += [full[0]["annotations"][0], annotation({"choices": ["outvoted"]})]
    full[1]["annotations"] += [annotation({"choices": ["skipped"]}, was_cancelled=True)]
    full[2]["annotations"] = [annotation({"taxonomy": [["answer", LABELS[ROWS[2]]]]})]
    full.append({"data": tasks[3]["data"], "annotations": []})
    flat = [
        task["data"] | {"id": i, "choice": LABELS[row], "annotator": 1, "annotation_id": i}
        for i, (task, row) in enumerate(zip(tasks, ROWS, strict=True))
    ]
    for export in (full, flat, pd.DataFrame(flat)):
        assert send(ledger, export)[0].labels == LABELS

    full[0]["annotations"] = [annotation({"choices": ["yes", "no"]})]
    with pytest.raises(InputError, match="not one class"):
        send(ledger, full)


def test_label_studios_numbers(send):
    ledger = ledger_of(label="spend", rows=[5])
    (task,) = json.loads(ledger.order_file(1, "label-studio"))
    flat = task["data"] | {"amount": [{"number": 2.5}], "annotation_id": 1}
    in_csv = pd.DataFrame([flat | {"amount": json.dumps(flat["amount"])}])
    for export in ([task | {"annotations": [annotation({"number": 2.5})]}], [flat], in_csv):
        assert send(ledger, export)[0].labels == {5: 2.5}


@pytest.mark.parametrize("columns", [["spend", "visits", "plan"], ["plan"]])
def test_without_a_pool_new_rows_join_the_pilot_once(send, columns):
    """With one column of three values, every new row equals an old one and is new all the same."""
    everything = customers(200).dropna()[[*columns, "churned"]].reset_index(drop=True)
    ledger = ledger_of(everything[:100], None)
    bought = everything[100:150].assign(churned=lambda f: f.churned.str.upper(), by="Ana")
    after, receipt = send(ledger, bought.iloc[:, ::-1])
    assert (receipt.added, len(after.rounds)) == (50, 2)
    assert send(after, bought.sample(frac=1, random_state=0))[0] is after
    grown, receipt = send(after, everything)
    assert (receipt.added, receipt.repeated) == (len(everything) - 150, 150)
    pd.testing.assert_frame_equal(grown.pilot.frame, table_from_frame(everything).frame)
    with pytest.raises(InputError, match="lacks 'plan'"):
        send(ledger, bought.drop(columns="plan"))
    with pytest.raises(ConflictError, match="no pool"):
        ledger.order_file(1, "csv")
