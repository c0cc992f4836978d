import json

import pandas as pd
import pytest

from nstar.errors import InputError
from tests.datasets.files import codes, workbook

CURVE = [(100, 0.2), (400, 0.1), (1600, 0.05)]
RUNS = [(100, 0.2), (100, 0.22), (1600, 0.05), (1600, 0.07)]


def pairs(sheet):
    return [(point.n, point.err) for point in sheet.points]


@pytest.mark.parametrize(
    "content",
    [
        "n,err\n100,0.2\n400,0.1\n1600,0.05\n",
        "Test error,Training set size\n0.05,1600\n0.1,400\n0.2,100\n",
        ",numSamples,valAcc,fit time\n0,100,0.8,3\n1,400,0.9,5\n2,1600,0.95,9\n",
        "# samples,Error (%)\n100,20\n400,10\n1600,5\n",
        'samples,accuracy\n100,80%\n400,90 %\n"1,600",95%\n',
        "size,error\nrows,%\n100,20\n400,10\n1600,5\n",
        "size;error\n100;0,200\n400;0,100\n1.600;0,050\n",
        "n,err,accuracy\n100,0.2,0.8\n0.4k,0.1,0.9\n1.6K,0.05,0.95\n",
        "Model,forest\n\nn,err\n100,0.2\n400,0.1\n1600,0.05\nAverage,0.117\n",
        "n,err,std err,loss\n100,0.2,0.01,3\n400,0.1,0.01,2\n1600,0.05,0.01,1\n",
        "n,1 - accuracy\n100,0.2\n400,0.1\n1600,0.05\n",
        "100\t0.2\n400\t0.1\n1600\t0.05",
        "100\t20,0%\r\n400\t10,0%\r\n1.600\t5,0%\r\n",
        "100;0,2\n400;0,1\n1600;0,05\n",
        " 100   0.2\n 400   0.1\n1600   0.05\n",
        "n err\n100 0,2\n400 0,1\n1600 0,05\n",
        "# n,err\n1.0e+02,2.0e-01\n4.0e+02,1.0e-01\n1.6e+03,5.0e-02\n",
        "n,100,400,1600\nerr,0.2,0.1,0.05\n",
        "size,100,400,1600\naccuracy %,80,90,95\n",
        "100\t400\t1600\n0.2\t0.1\t0.05\n",
        "| n | error |\n|--:|--:|\n| 100 | 0.2 |\n| 400 | 0.1 |\n| 1600 | 0.05 |\n",
        json.dumps({"points": [{"n": n, "err": err} for n, err in CURVE]}),
        pytest.param(workbook(A=[["Pilot"], ["n", "err"], *CURVE]), id="Excel"),
        pytest.param(pd.DataFrame(CURVE, columns=["n", "err"]).to_parquet(), id="Parquet"),
    ],
)
def test_ordinary_sheets_give_the_same_points(read_sheet, content):
    assert pairs(read_sheet(content)) == CURVE


@pytest.mark.parametrize(
    "content",
    [
        "n,seed,err\n100,1,0.2\n1600,1,0.05\n100,2,0.22\n1600,2,0.07\n",
        "n,Run 1,Run 2,mean,sd\n100,0.2,0.22,0.21,0.01\n1600,0.05,0.07,0.06,0.01\n",
        "n,acc_1,acc_2,mean acc\n100,0.8,0.78,0.79\n1600,0.95,0.93,0.94\n",
        "n,split0_test_score,split1_test_score\n100,0.8,0.78\n1600,0.95,0.93\n",
        "n,1,2\n100,0.2,0.22\n1600,0.05,0.07\n",
        "run,100,1600\n1,0.2,0.05\n2,0.22,0.07\n",
        ",n=100,n=1600\nfold 1,20%,5%\nfold 2,22%,7%\n",
        "100\t0.2\t0.22\n1600\t0.05\t0.07\n",
        "size,err,err\n100,0.2,0.22\n1600,0.05,0.07\n",
    ],
)
def test_runs_may_go_down_or_across(read_sheet, content):
    sheet = read_sheet(content)
    assert pairs(sheet) == RUNS
    assert {point.sd for point in sheet.points} == {None}


def test_every_field_of_a_point_is_read(read_sheet):
    sheet = read_sheet(
        "train_size,test_size,accuracy %,std,repeats,train accuracy,tree size\n"
        "100,500,80,1.5,10,99,7\n400,500,90,,10,98,21\n"
    )
    assert sheet.points[0].model_dump(exclude_none=True) == {
        **{"n": 100, "value": 0.2, "err": 0.2, "sd": 0.015, "runs": 10},
        **{"n_test": 500, "train_err": 0.01, "model_size": 7},
    }
    assert sheet.points[1].sd is None


def test_a_cell_may_hold_mean_and_spread(read_sheet):
    sheet = read_sheet("n,accuracy\n100,80 ± 2%\n400,90 ± 1%\n")
    assert [(point.err, point.sd) for point in sheet.points] == [(0.2, 0.02), (0.1, 0.01)]


def test_the_arrays_of_learning_curve_are_read(read_sheet):
    arrays = [[100, 400], [[1, 1], [1, 0.98]], [[0.7, 0.9], [0.9, 0.9]]]
    named = dict(zip(["train_sizes", "train_scores", "test_scores"], arrays, strict=True))
    for document in (arrays, named):
        assert pairs(read_sheet(json.dumps(document))) == CURVE[:2]
    assert codes(read_sheet(json.dumps(arrays))) == ["read_as_accuracy"]
    losses = read_sheet("[[10, 40], [[-1], [-2]], [[-7, -9], [-5, NaN]]]", metric="mae")
    assert (losses.metric, values(losses), codes(losses)) == ("mae", [8, 5], ["failed_runs"])


def test_assumptions_and_gaps_are_reported(read_sheet):
    assert codes(read_sheet("100,0.2\n400,0.1\n")) == ["metric_assumed"]
    assert codes(read_sheet("n,err\n100,0.2\n400,0.1\n800,\n")) == ["sizes_without_score"]


@pytest.mark.parametrize(
    ("content", "option", "value"),
    [
        ("n,err\n100,20\n400,10\n", "unit", "percent"),
        ("n,err\n100,20%\n400,10\n", "unit", "percent"),
        pytest.param(workbook(A=[["n", "Error %"], *CURVE[:2]]), "unit", "fraction", id="Excel"),
        ("100,0.8\n400,0.9\n", "metric", "accuracy"),
        ("share,err\n0.1,0.2\n0.4,0.1\n", "total", 1000),
        ("train_size,err\n0.25,0.2\n1.0,0.1\n", "total", 400),
        ("n,err\n10%,0.2\n40%,0.1\n", "total", 1000),
        ("% of training data,err\n10,0.2\n40,0.1\n", "total", 1000),
        ("fraction,0.1,0.4\nerr,0.2,0.1\n", "total", 1000),
        ("samples per class,err\n10,0.2\n40,0.1\n", "classes", 10),
        ("k_shot,err\n10,0.2\n40,0.1\n", "classes", 10),
        ("n,top1_err,top5_err\n100,0.2,0.1\n400,0.1,0.05\n", "score_column", "top1_err"),
        ("n,Fehler\n100,0.2\n400,0.1\n", "metric", "error"),
        ("n,value\n100,0.2\n400,0.1\n", "metric", "error"),
        ("Anzahl,err\n100,0.2\n400,0.1\n", "size_column", "Anzahl"),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(read_sheet, content, option, value):
    with pytest.raises(InputError, match=f"`{option}`"):
        read_sheet(content)
    assert pairs(read_sheet(content, **{option: value})) == CURVE[:2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("n,err\n0.1,0.2\n0.5,0.1\n", "not fractions"),
        ("n,err\n100,0.2\n400,about 0.1\n", "'about 0.1'"),
        ("n,err\n100,0.2\n,0.1\n", "no size"),
        ("n,score\n100,-0.6\n400,-0.3\n", "not a rate"),
        ("n,train error\n100,0.01\n400,0.02\n", "holds the scores"),
        ("100,0.2,0.02\n400,0.1,0.01\n", "Add headings"),
        ("n,fraction,quality\n100,0.2,0.5\n400,0.1,0.4\n", "what 'quality' measures"),
        ("n,kappa score\n100,0.5\n400,0.6\n", "`metric`"),
        ("n,median absolute error\n100,0.5\n400,0.4\n", "`metric`"),
        ("n,mAP@0.5,mAP@0.75\n100,0.5,0.3\n400,0.6,0.4\n", "holds the scores"),
        ("n,val_loss,val_f1\n100,0.5,0.3\n400,0.4,0.4\n", "several metrics: 'f1', 'loss'"),
        ("n,what,score\n1,f1,0.2\n4,f1,0.3\n1,auc,0.6\n4,auc,0.7\n", "several metrics"),
        ("n,f1\n100,71\n400,77\n", "percent"),
        ("n;MAE\n100;41,200\n400;33,500\n", "decimals or thousands"),
        ("hours,WER\n0.5,31\n2,24\n", "smaller unit"),
        ("n,err\n", "no points"),
    ],
)
def test_a_sheet_that_is_no_curve_is_refused(read_sheet, content, cause):
    with pytest.raises(InputError, match=cause):
        read_sheet(content)


def values(sheet):
    return [point.value for point in sheet.points]


@pytest.mark.parametrize(
    ("heading", "cells", "metric", "expected"),
    [
        ("brier_score", "0.21 0.17", "brier", [0.21, 0.17]),
        ("r2 score", "-0.2 0.72", "r2", [-0.2, 0.72]),
        ("R²", "0.6 0.72", "r2", [0.6, 0.72]),
        ("mAP", "0.312 0.371", "map", [0.312, 0.371]),
        ("metrics/mAP50-95(B)", "0.3 0.4", "map", [0.3, 0.4]),
        ("val_mIoU", "0.3 0.4", "iou", [0.3, 0.4]),
        ("F1 (macro) %", "71 77", "macro_f1", [0.71, 0.77]),
        ("1 - F1", "0.3 0.2", "f1", [0.7, 0.8]),
        ("eval/rocAuc", "0.8 0.9", "auc", [0.8, 0.9]),
        ("perplexity", "41.2 33.5", "perplexity", [41.2, 33.5]),
        ("BLEU", "21.5 24", "bleu", [21.5, 24]),
        ("Word error rate", "31.2 24.8", "wer", [31.2, 24.8]),
        ("Mean absolute error", '"41,200" "33,500"', "mae", [41200, 33500]),
        ("test_neg_mean_squared_error", "-3e-14 -2e-14", "mse", [3e-14, 2e-14]),
        ("recall:a b", "0.5 0.6", "recall:a b", [0.5, 0.6]),
    ],
)
def test_a_heading_gives_its_metric(read_sheet, heading, cells, metric, expected):
    first, second = cells.split()
    sheet = read_sheet(f"n_train,fraction,{heading}\n200,0.1,{first}\n500,0.25,{second}\n")
    assert (sheet.metric, values(sheet), codes(sheet)) == (metric, expected, [])
    assert (sheet.points[0].err, sheet.size_unit) == (None, None)


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        ("hours,WER\n10,31\n20,24\n", "hours"),
        ("Hours,10,20\nWER,31,24\n", "hours"),
        ("n_tokens,WER\n10,31\n20,24\n", "tokens"),
        ("images,hours,WER\n10,1,31\n20,2,24\n", None),
    ],
)
def test_sizes_keep_their_unit(read_sheet, content, unit):
    sheet = read_sheet(content)
    assert (sheet.size_unit, [point.n for point in sheet.points]) == (unit, [10, 20])


def test_the_option_picks_among_metrics_each_with_its_own_spread(read_sheet):
    content = "n,acc,std,f1,std,kappa,cost\n10,0.8,0.01,0.6,0.02,0.3,5\n40,0.9,0.01,0.7,0.02,0.4,9"
    own = '{"name": "Kappa", "higher_is_better": true}'
    sheets = [read_sheet(content, metric=metric) for metric in (None, "error", "F1", own)]
    assert [(sheet.points[0].value, sheet.points[0].sd) for sheet in sheets] == [
        *((0.2, 0.01), (0.2, 0.01), (0.6, 0.02), (0.3, None))
    ]
    assert (codes(sheets[0]), sheets[3].metric.name) == (["other_metrics"], "Kappa")
    with pytest.raises(InputError, match="holds the AUC"):
        read_sheet(content, metric="auc")


@pytest.mark.parametrize(
    ("headings", "metric"), [("r1,r2,mean err", "error"), ("F1 run 1,F1 run 2,F1", "f1")]
)
def test_numbered_runs_are_told_from_numbered_metrics(read_sheet, headings, metric):
    sheet = read_sheet(f"n,{headings}\n100,0.2,0.22,0.21\n1600,0.05,0.07,0.06\n")
    assert (sheet.metric, values(sheet)) == (metric, [err for _, err in RUNS])


@pytest.mark.parametrize(
    ("rows", "curves"),
    [
        ("model a,400 a,100 b,100 b,400", {"a": [100, 400], "b": [100, 400]}),
        ("model a,100 a,400 b,800", {"a": [100, 400], "b": [800]}),
        ("depth 3,100 3,400 9,100 9,400", {"depth 3": [100, 400], "depth 9": [100, 400]}),
        ("model small,100 large,400", {"error": [100, 400]}),
        ("seed 1,100 1,400 2,100 2,400", {"error": [100, 100, 400, 400]}),
    ],
)
def test_models_are_never_pooled(read_sheet, rows, curves):
    heading, *rows = rows.split()
    sheet = read_sheet(f"{heading},n,err\n" + "".join(f"{row},0.2\n" for row in rows))
    assert {curve.name: [point.n for point in curve.points] for curve in sheet.curves} == curves
    assert sheet.points == sheet.curves[0].points
    assert ("several_curves" in codes(sheet)) == (len(curves) > 1)


def test_the_columns_of_a_report_read_back(read_sheet):
    sheet = read_sheet("n,rmse,sd,runs,n_test,se\r\n10,41.5,3,5,200,2.5\r\n20,33,2,5,200,2\r\n")
    assert sheet.points[0].model_dump(exclude_none=True) == {
        **{"n": 10, "value": 41.5, "sd": 3, "runs": 5, "n_test": 200, "se": 2.5}
    }
