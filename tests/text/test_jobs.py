"""Jobs on text and vectors, here and on a service."""

import fsspec
import httpx
import numpy as np
import pandas as pd
import pytest

import nstar
from nstar.encoders.sources import ENGLISH
from nstar.errors import InputError
from nstar.reading.table import table_from_frame
from nstar.settings import Settings
from nstar.store.storage import Storage
from tests.samples import COSTS, customers, run_job, upload
from tests.servers import Api
from tests.text.corpus import messages, require_model

BRIEF = {"protocol": {"name": "auto", "repeats": 1}}


def measure(frame, label="label", **fields):
    return nstar.measure(frame, label, progress=False, **BRIEF | fields)


def learners(result):
    return sorted(curve.learner for curve in result.curves)


def codes(result):
    return [notice.code for notice in result.warnings]


def stored_vectors(api, dataset):
    files = (api.data_dir / "datasets").glob(f"{dataset['hash']}.derived/*")
    return {path.name: path.stat().st_mtime_ns for path in files}


def test_a_service_embeds_a_dataset_once_and_deletes_the_vectors_with_it(api, http):
    require_model("english")
    frame, test_frame = messages(120, seed=1), messages(60, seed=2)
    frame["text"] += " and so on" * 80  # several batches
    dataset, test = upload(http, frame), upload(http, test_frame)
    spec = {"dataset": {"id": dataset["id"]}, "test_dataset": {"id": test["id"]}, "label": "label"}
    job = run_job(http, spec | BRIEF)
    assert job["status"] == "succeeded", job
    here = measure(frame, test_dataset=test_frame)
    assert job["result"]["curves"] == here.model_dump(mode="json")["curves"]
    assert job["result"]["models"] == {"encoder": ENGLISH}
    vectors = stored_vectors(api, dataset)
    assert len(vectors) > 1

    again = run_job(http, spec | BRIEF)
    assert stored_vectors(api, dataset) == vectors
    embedded = len(vectors) + len(stored_vectors(api, test))
    assert job["progress"]["done"] - again["progress"]["done"] == embedded

    http.delete(f"/v1/datasets/{test['id']}").raise_for_status()
    assert not stored_vectors(api, test)
    assert stored_vectors(api, dataset)
    http.delete(f"/v1/datasets/{dataset['id']}").raise_for_status()
    assert not list((api.data_dir / "datasets").glob(f"{dataset['hash']}*"))


def test_a_service_whose_encoder_is_broken_goes_on_with_words(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "model.onnx").write_text("not a model")
    with Api(tmp_path / "data", encoder=tmp_path / "model", cores=1) as api:
        http = httpx.Client(base_url=api.url, timeout=180)
        spec = {"dataset": {"id": upload(http, messages())["id"]}, "label": "label", "costs": COSTS}
        result = run_job(http, spec | BRIEF)["result"]
        http.close()
    assert [curve["learner"] for curve in result["curves"]] == ["words"]
    assert result["curves"][0]["advice"]["summary"][0].startswith(
        "The pre-trained text encoder could"
    )
    assert "model could not be loaded" in result["warnings"][0]["message"]
    assert str(tmp_path) not in str(result)


def test_text_gets_both_learners_and_the_encoder_knows_words_that_it_was_never_shown():
    require_model("english")
    result = measure(messages(60))
    errors = {curve.learner: curve.points[-1].err for curve in result.curves}
    assert errors["embeddings"] < errors["words"] - 0.15
    assert result.chose_learners
    assert [each["name"] for each in result.provenance.specification["learners"]] == [*errors]


def test_words_stands_in_for_a_named_learner_too(monkeypatch):
    monkeypatch.setenv("NSTAR_ENCODER", "some/unpinned-name")
    result = measure(messages(), learners=[{"name": "embeddings"}])
    assert (learners(result), result.models) == (["words"], {})
    assert codes(result)[0] == "encoder_unavailable"


def test_given_vectors_need_no_encoder(monkeypatch):
    monkeypatch.setenv("NSTAR_ENCODER", "none")
    rng = np.random.default_rng(0)
    labels = rng.choice(["a", "b", "c"], 200)
    vectors = rng.normal(size=(200, 32)) + 1.5 * (labels[:, None] == rng.choice([*"abc"], 32))
    frame = pd.DataFrame({"v": list(vectors), "label": labels})
    result = measure(frame)
    assert (learners(result), codes(result)) == (["embeddings"], [])
    assert result.curves[0].points[-1].err < 0.03
    with_text = measure(frame.assign(text=messages(200)["text"]))
    assert (learners(with_text), codes(with_text)) == (["embeddings", "words"], ["given_vectors"])


def test_a_mixed_table_gets_the_forest_too_and_each_learner_sees_every_column():
    require_model("english")
    frame = messages(200).assign(size=np.random.default_rng(0).normal(size=200))
    frame["price"] = 10 * (frame.pop("label") == "tools") + 5 * frame["size"]
    result = measure(frame, "price", metric="r2")
    scores = {curve.learner: curve.points[-1].value for curve in result.curves}
    assert sorted(scores) == ["embeddings", "fast_forest", "words"]
    assert min(scores["embeddings"], scores["words"]) > 0.65  # either column alone gives 0.5


def test_a_plain_table_gets_the_forest_alone():
    result = measure(customers(), "churned")
    assert (learners(result), result.chose_learners) == (["fast_forest"], False)
    with pytest.raises(InputError, match="needs a column of text"):
        measure(customers(), "churned", learners=[{"name": "words"}])


def test_the_result_says_how_long_and_foreign_texts_were_read():
    require_model("english")
    frame = messages(40)
    frame["text"] = "Привет, " + frame["text"]
    frame.loc[0, "text"] += " and so on" * 100
    frame.loc[1, "text"] += " and so on" * 500
    result = measure(frame)
    of_encoder, of_words = (each.message for each in result.warnings if each.code == "long_texts")
    assert "2 long texts in pieces" in of_encoder
    assert "Of 1 it read only the start" in of_encoder
    assert "In 1 long text" in of_words
    assert "encoder_language" in codes(result)


@pytest.mark.parametrize("in_s3", [False, True])
def test_no_vectors_outlive_their_dataset_even_from_a_late_chunk(in_s3, tmp_path, request):
    files = request.getfixturevalue("s3") if in_s3 else fsspec.filesystem("file")
    root = "s3://bucket/vectors" if in_s3 else str(tmp_path)
    storage = Storage(Settings(storage_url=root))
    digest = storage.put(table_from_frame(messages(20)))
    storage.put_derived(digest, "early", b"vectors")
    assert storage.get_derived(digest, "early") == b"vectors"
    storage.delete(digest)
    assert not storage.has_derived(digest, "early")
    storage.put_derived(digest, "late", b"vectors")
    files.invalidate_cache()
    assert not files.find(root)
