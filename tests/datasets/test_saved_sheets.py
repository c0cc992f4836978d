"""Sheets of results as scikit-learn, pandas, MLflow and Weights & Biases save them."""

import json

import pandas as pd
import pytest

from nstar.errors import InputError
from tests.datasets.files import codes

SVM, TREE = [(100, 0.2), (400, 0.1)], [(100, 0.3), (400, 0.25)]
LONG = pd.DataFrame(
    {"model": ["svm", "svm", "tree", "tree"], "n": [100, 400] * 2, "acc": [0.8, 0.9, 0.7, 0.75]}
)
ONE = LONG[:2].drop(columns="model")
MELTED = ONE.assign(f1=0.5, fit_time=3).melt("n")


def curves(sheet):
    return {curve.name: [(point.n, point.err) for point in curve.points] for curve in sheet.curves}


def lines(text):
    return text.replace(" | ", "\n")


@pytest.mark.parametrize(
    "content",
    [
        "n_samples,train_mean,train_std,val_mean,val_std | 100,1,0,0.8,0.1 | 400,0.99,0,0.9,0.1",
        "Documents,cv_mean | 100,0.8 | 400,0.9",
        "size,train,test | 100,0.01,0.2 | 400,0.02,0.1",
        "size,train,test | 100,0.99,0.8 | 400,0.98,0.9",
        "n,val_acc,test_acc | 100,0.5,0.8 | 400,0.6,0.9",
        "n_per_class,n_classes,test_acc | 5,20,0.8 | 20,20,0.9",
        "n_per_class,n,test_acc | 5,100,0.8 | 20,400,0.9",
        "fraction,total,acc | 0.1,1000,0.8 | 0.4,1000,0.9",
        "fraction,dataset_size,acc | 0.1,1000,0.8 | 0.4,1000,0.9",
        "train_size,n_samples,cv,acc | 0.1,100,5,0.8 | 0.4,400,5,0.9",
        "n,calm-sweep-1 - val_acc | 100,0.8 | 400,0.9",
        "n,model 1 - acc | 100,0.8 | 400,0.9",
        "n,error (1 - accuracy) | 100,0.2 | 400,0.1",
        "examples,accuracy | 0,0.00 | 100,0.8 | 400,0.9",
        "n,split,acc | 100,train,1 | 100,test,0.8 | 400,train,1 | 400,test,0.9",
        "n,set,score | 100,Training,1 | 400,Training,1 | 100,Validation,0.8 | 400,Validation,0.9",
        MELTED.to_csv(index=False),
        ONE.groupby("n").agg(["mean", "min", "count"]).to_csv(),
        ONE.groupby("n").agg(["mean", "max"]).reset_index().to_csv(index=False),
        ONE.to_json(),
        ONE.to_json(orient="split"),
        json.dumps({"train_sizes_abs": [100, 400], "valid_scores": [[0.8, None], [0.9]]}),
        "run_id,experiment_id,status,start_time,metrics.val_acc,params.train_size,params.model | "
        "a1f,0,FINISHED,2024-01-01,0.8,100,svm | b2e,0,FAILED,2024-01-01,,, | "
        "c3d,0,FINISHED,2024-01-02,0.9,400,svm",
        "Name,State,User,Runtime,batch_size,hidden_size,train_size,eval/accuracy,train/loss | "
        "calm-sky-1,finished,jo,31,8,64,100,0.8,0.3 | odd-sun-2,crashed,jo,2,8,64,400,0.1,2 | "
        "red-fog-3,finished,al,70,8,64,400,0.9,0.2",
        "samples,a - val_acc,a - val_acc__MIN,a - val_acc__MAX | 100,0.8,0.7,0.9 | 400,0.9,0.8,1",
    ],
)
def test_one_model_is_read_with_no_option(read_sheet, content):
    assert curves(read_sheet(lines(content))) == {"error": SVM}


@pytest.mark.parametrize(
    ("content", "metric"),
    [
        (LONG.to_csv(), None),
        (LONG.to_csv().replace("svm,400", "SVM,400"), None),
        (LONG.rename(columns={"model": "features"}).assign(aug=[0, 0, 1, 1]).to_csv(), None),
        (LONG.assign(Name=LONG.model + "-" + LONG.n.astype(str)).iloc[:, 1:].to_csv(), None),
        (LONG.assign(f1=0.5).melt(["model", "n"], var_name="metric").to_csv(), None),
        (LONG.groupby(["model", "n"]).agg(["mean", "max"]).to_csv(), None),
        (LONG.pivot(index="n", columns="model").to_csv(), None),
        (LONG.pivot(index="n", columns="model", values="acc").to_csv(), "accuracy"),
        (LONG.pivot(index="model", columns="n", values="acc").to_csv(), "accuracy"),
        ("n,svm error,tree error | 100,0.2,0.3 | 400,0.1,0.25", None),
        ("n,svm_train_acc,svm_val_acc,tree_val_acc | 100,1,0.8,0.7 | 400,1,0.9,0.75", None),
        ("n,svm run 1 err,tree run 1 err | 100,0.2,0.3 | 400,0.1,0.25", None),
    ],
)
def test_several_models_become_several_curves(read_sheet, content, metric):
    assert curves(read_sheet(lines(content), metric=metric)) == {"svm": SVM, "tree": TREE}


@pytest.mark.parametrize(
    ("content", "sizes"),
    [
        ("strategy,n,err | a,10,0.3 | a,40,0.2 | b,10,0.4", {"a": [10, 40], "b": [10]}),
        ("arch,n,err | a,10,0.3 | a,40,0.2 | b,12,0.4 | b,44,0.3", {"a": [10, 40], "b": [12, 44]}),
        (
            "epoch,n,err | 1,10,.4 | 2,10,.3 | 1,40,.3 | 2,40,.2",
            {f"epoch {i}": [10, 40] for i in "12"},
        ),
        ("random_state,n,err | 1,10,.4 | 2,10,.3 | 1,40,.3 | 2,40,.2", {"error": [10, 10, 40, 40]}),
    ],
)
def test_settings_divide_a_sheet_and_seeds_do_not(read_sheet, content, sizes):
    found = curves(read_sheet(lines(content)))
    assert {name: [n for n, _ in points] for name, points in found.items()} == sizes


@pytest.mark.parametrize("heading", ["max_depth", "model_size", "batch_size", "noise_ratio"])
def test_a_setting_is_not_taken_for_a_statistic(read_sheet, heading):
    sheet = read_sheet(lines(f"{heading},n,err | 3,10,.4 | 9,10,.3 | 3,40,.3 | 9,40,.2"))
    assert list(curves(sheet)) == [f"{heading} 3", f"{heading} 9"]


def test_counts_beside_shares_are_not_converted_again(read_sheet):
    content = lines("n,fraction,shots,err | 20,0.2,2,0.3 | 80,0.8,8,0.2")
    assert [point.n for point in read_sheet(content, total=100, classes=10).points] == [20, 80]


def test_each_model_keeps_its_own_spread(read_sheet):
    sheet = read_sheet(lines("n,a_f1,b_f1,b_f1_std,a_f1_std | 10,.5,.6,.02,.01 | 40,.6,.7,.02,.01"))
    assert {curve.name: curve.points[0].sd for curve in sheet.curves} == {"a": 0.01, "b": 0.02}


def test_what_is_left_out_or_converted_is_reported(read_sheet):
    assert codes(read_sheet("n,err\n0,0.9\n10,0.2\n40,0.1\n")) == ["size_zero"]
    assert codes(read_sheet("shots,err\n1,0.2\n4,0.1\n", classes=5)) == ["sizes_converted"]
    arrays = "[[5, 10, 40], [[1], [1], [1]], [[NaN, NaN], [0.7, NaN], [0.8, 0.9]]]"
    assert codes(read_sheet(arrays, metric="accuracy")) == ["sizes_without_score", "failed_runs"]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (
            "Anzahl,Güte | 100,80 | 400,90",
            {
                "size_column": "Anzahl",
                "metric": "accuracy",
                "unit": "percent",
            },
        ),
        (
            "fraction,f1,auc | 0.1,80,85 | 0.4,90,95",
            {"total": 1000, "metric": "f1", "unit": "percent"},
        ),
        (
            "shots,top1_acc,top5_acc | 10,80,95 | 40,90,99",
            {"classes": 10, "score_column": "top1_acc", "unit": "percent"},
        ),
        ("m,val_mean | 100,80 | 400,90", {"size_column": "m", "metric": "f1", "unit": "percent"}),
    ],
)
def test_one_refusal_asks_for_every_option(read_sheet, content, options):
    with pytest.raises(InputError) as refusal:
        read_sheet(lines(content))
    assert [name for name in options if f"`{name}`" not in refusal.value.detail] == []
    assert [point.n for point in read_sheet(lines(content), **options).points] == [100, 400]


def test_scores_that_fall_below_the_training_scores_are_not_taken_for_errors(read_sheet):
    with pytest.raises(InputError, match="`metric`"):
        read_sheet("n,train,test\n100,0.99,0.81\n400,0.98,0.8\n")
