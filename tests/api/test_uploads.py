import gzip
import io

import pytest

from tests.samples import POINTS, customers, refusal, upload


def test_deleting_the_last_copy_removes_the_bytes(api, http):
    frame = customers(seed=99).replace({"pro": "a-secret-plan"})

    def stored():
        return b"".join(path.read_bytes() for path in api.data_dir.rglob("*") if path.is_file())

    first, second = upload(http, frame), upload(http, frame, "again.csv")
    assert first["hash"] == second["hash"]
    assert http.delete(f"/v1/datasets/{first['id']}").status_code == 204
    assert list(api.data_dir.rglob(f"{first['hash']}*"))
    assert b"a-secret-plan" in stored()
    assert http.delete(f"/v1/datasets/{second['id']}").status_code == 204
    assert not list(api.data_dir.rglob(f"{first['hash']}*"))
    assert b"a-secret-plan" not in stored()
    assert refusal(http.get(f"/v1/datasets/{first['id']}"), 404)


def test_every_form_of_a_table_is_the_same_table(http):
    frame, workbook = customers(), io.BytesIO()
    frame.to_excel(workbook, index=False)
    forms = {
        "german.csv": frame.to_csv(index=False, sep=";", decimal=",").encode("utf-16"),
        "packed.tsv.gz": gzip.compress(frame.to_csv(index=False, sep="\t").encode()),
        "book.xlsx": workbook.getvalue(),
        "table.parquet": frame.to_parquet(),
        "lines.jsonl": frame.to_json(orient="records", lines=True),
    }
    hashes = {
        http.post("/v1/datasets", files={"file": form}).json()["hash"] for form in forms.items()
    }
    assert hashes == {upload(http, frame)["hash"]}


def test_options_come_as_form_fields(http):
    options = {"types": '{"visits": "nominal"}', "missing": '["pro"]', "header": "1", "sheet": ""}
    file = {"file": customers().to_csv(index=False).encode()}
    columns = http.post("/v1/datasets", files=file, data=options).json()["columns"]
    assert (columns[1]["type"], columns[2]["distinct"]) == ("nominal", 2)
    assert "delimitor" in refusal(
        http.post("/v1/datasets", files=file, data={"delimitor": ";"}), 422
    )


def test_a_sheet_of_points(http):
    sheet = "Samples;Accuracy (%)\r\n100;80,0\r\n400;90,0\r\n1600;95,0\r\n"
    points = http.post("/v1/points", files={"file": ("curve.csv", sheet)}).json()["points"]
    assert [(p["n"], p["err"]) for p in points] == [
        (p["n"], pytest.approx(p["err"])) for p in POINTS
    ]


@pytest.mark.parametrize("path", ["/v1/datasets", "/v1/points"])
def test_an_unusable_upload_is_a_problem(http, path):
    assert "file" in refusal(http.post(path, files={"table": b"a,b\n1,2\n"}), 422)
    assert refusal(http.post(path, files={"file": ("empty.csv", b"")}), 422)
    assert refusal(http.post(path, files={"file": ("picture.png", b"\x89PNG\r\n\x1a\n\0\0")}), 422)
