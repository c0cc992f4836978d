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
        **{"n": 100, "err": 0.2, "sd": 0.015, "runs": 10},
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
        ("n,svm error,tree error\n100,0.3,0.2\n400,0.2,0.1\n", "score_column", "tree error"),
        ("n,top1_err,top5_err\n100,0.2,0.1\n400,0.1,0.05\n", "score_column", "top1_err"),
        ("n,loss\n100,0.2\n400,0.1\n", "score_column", "loss"),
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
        ("n,train error\n100,0.01\n400,0.02\n", "error rate"),
        ("100,0.2,0.02\n400,0.1,0.01\n", "Add headings"),
        ("model,n,err\na,100,0.2\na,400,0.1\nb,100,0.3\nb,400,0.2\n", "several curves"),
        ("depth,n,err\n3,100,0.2\n3,400,0.1\n9,100,0.3\n9,400,0.2\n", "several curves"),
        ("n,err\n", "no points"),
    ],
)
def test_a_sheet_that_is_no_curve_is_refused(read_sheet, content, cause):
    with pytest.raises(InputError, match=cause):
        read_sheet(content)
