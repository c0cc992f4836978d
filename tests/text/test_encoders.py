"""The pre-trained models, and `nstar embed`."""

import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

import nstar
from nstar.cli.main import main
from nstar.encoders.images import read_pixels
from nstar.encoders.sources import ENGLISH, model_name
from nstar.encoders.texts import text_encoder
from tests.text.corpus import messages, require_model

PHOTOS = dict(zip(("temple", "flower"), load_sample_images().images, strict=True))


def vectors(setting, *texts):
    require_model(setting)
    return text_encoder(str(setting)).embed(texts).vectors


def test_a_texts_vector_does_not_depend_on_its_neighbours():
    together = vectors("english", "My card is lost", "", "Another, and rather longer, message")
    np.testing.assert_array_equal(together[0], vectors("english", "My card is lost")[0])
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, rtol=1e-5)


def test_the_end_of_a_long_text_counts():
    opening = "The meeting went on and on. " * 40
    topics = ["Dogs and cats and horses. ", "Bread and cheese and soup. "]
    found = vectors("english", *topics, *(opening + topic * 40 for topic in topics))
    similarity = found[2:] @ found[:2].T
    assert (np.diag(similarity) > np.diag(similarity[::-1]) + 0.1).all()


def test_the_multilingual_encoder_puts_translations_together():
    require_model("multilingual")
    english = ["My card has not arrived.", "The weather is lovely.", "I want to eat soup."]
    others = ["Meine Karte ist nicht angekommen.", "天气很好。", "Я хочу поесть супа."]
    found = vectors("multilingual", *english, *others)
    text_encoder.cache_clear()  # it takes 500 MB
    similarity = found[:3] @ found[3:].T
    assert np.diag(similarity).min() > 0.85
    assert similarity[~np.eye(3, dtype=bool)].max() < 0.4


def test_a_model_in_a_folder_is_named_by_its_weights(tmp_path):
    folder, weights = require_model("english")
    shutil.copy(folder / "tokenizer.json", tmp_path)
    shutil.copy(weights, tmp_path / "model.onnx")
    np.testing.assert_array_equal(vectors(str(tmp_path), "Hello"), vectors(ENGLISH, "Hello"))
    name, revision = model_name(str(tmp_path)).split("@")
    assert name == tmp_path.name
    assert weights.resolve().name.startswith(revision)  # Hugging Face files it by its SHA-256


def test_an_array_of_embeddings_is_a_vector_and_any_other_array_a_table():
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    table = rng.normal(size=(60, 40))
    embeddings = table / np.linalg.norm(table, axis=1, keepdims=True)
    for array, learner in ((table, "fast_forest"), (embeddings, "embeddings")):
        result = nstar.measure(array, labels, protocol={"name": "auto", "repeats": 1})
        assert [curve.learner for curve in result.curves] == [learner]


def test_embedding_a_table_keeps_its_cells_and_gives_the_curve_of_its_text(tmp_path):
    require_model("english")
    frame = messages(60).assign(id=[f"{10**20 + i}" for i in range(60)])
    frame.loc[3, "text"] = ""
    frame.to_csv(tmp_path / "in.csv", index=False)
    assert main(["embed", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.parquet")]) == 0
    written = pd.read_parquet(tmp_path / "out.parquet")
    assert written.drop(columns="text_vector").fillna("").equals(frame)
    job = {"learners": [{"name": "embeddings"}], "protocol": {"name": "auto", "repeats": 1}}
    first, second = (
        nstar.measure(tmp_path / name, "label", **job).curves[0].metrics["brier"].value
        for name in ("in.csv", "out.parquet")
    )
    assert first == pytest.approx(second, abs=1e-4)


def test_a_folder_of_images_goes_to_advice_and_a_broken_one_is_named(tmp_path, capsys):
    require_model("dinov2")
    rng, images = np.random.default_rng(0), tmp_path / "images"
    for name, photo in PHOTOS.items():
        (images / name).mkdir(parents=True)
        for i, (top, left) in enumerate(rng.integers(120, size=(6, 2))):
            crop = Image.fromarray(photo[top : top + 300, left : left + 400])
            crop.save(images / name / f"photo of a {name} {i}.{'jpg' if i % 2 else 'PNG'}")
    whole = (images / "flower" / "photo of a flower 1.jpg").read_bytes()
    (images / "flower" / "half.jpg").write_bytes(whole[: len(whole) // 2])
    (images / "flower" / "._half.jpg").write_bytes(b"what a Mac leaves")
    (images / os.fsdecode(b"caf\xe9.jpg")).write_bytes(whole)
    (images / "temple" / "loop").symlink_to(images)
    output = tmp_path / "images.parquet"

    assert main(["embed", str(images), "-o", str(output)]) == 0
    notes = capsys.readouterr().err
    assert (notes.count("Skipped"), notes.count("'flower/half.jpg'")) == (1, 1)
    table = pd.read_parquet(output)
    assert table["label"].value_counts().to_dict() == {"flower": 6, "temple": 6}
    assert table["file"][table["label"].isna()].tolist() == ["caf\\xe9.jpg"]
    assert main(["plan", str(output), "--label", "label", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)["result"]
    assert [curve["learner"] for curve in result["curves"]] == ["embeddings"]  # no file names
    assert result["curves"][0]["points"][-1]["err"] == 0


def test_an_image_is_read_alike_however_it_was_saved(tmp_path):
    grey = Image.fromarray(PHOTOS["temple"]).convert("L")
    grey.save(tmp_path / "plain.png")
    Image.fromarray(np.uint16(grey) * 16).save(tmp_path / "deep.png")
    (exif := Image.Exif())[0x0112] = 6
    grey.rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    ink = Image.merge("LA", [Image.new("L", grey.size), grey.point(lambda level: 255 - level)])
    ink.save(tmp_path / "clear.png")
    for name in ("deep", "turned", "clear"):
        difference = read_pixels(tmp_path / f"{name}.png") - read_pixels(tmp_path / "plain.png")
        assert np.abs(difference).max() < 0.06, name


@pytest.mark.parametrize(
    ("source", "output", "code", "cause"),
    [
        ("texts.csv", "out.csv", 2, "is Parquet"),
        ("texts.csv", "absent/out.parquet", 2, "does not exist"),
        ("texts.parquet", "texts.parquet", 2, "overwrite"),
        ("numbers.csv", "out.parquet", 2, "--column"),
        (".", "out.parquet", 2, "holds no image"),
        ("texts.csv", "out.parquet", 1, "neither a folder nor NAME@COMMIT"),
    ],
)
def test_embed_refuses_in_a_sentence(source, output, code, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NSTAR_ENCODER", "absent")
    messages().to_csv("texts.csv")
    pd.DataFrame({"x": range(30)}).to_csv("numbers.csv")
    assert main(["embed", source, "-o", output]) == code
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("out.*"))
