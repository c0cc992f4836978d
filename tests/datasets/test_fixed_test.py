import numpy as np
import pytest

from nstar.datasets.encoding import encode, examine
from nstar.errors import InputError
from nstar.schemas.tables import Roles
from tests.datasets.files import codes

TRAINING = "x,shop,day,y\n1.5,007,2024-01-01,b\n2.5,x1,2024-01-02,c\n3.5,007,2024-01-03,b\n"


def test_columns_are_matched_by_name_and_their_values_united(read):
    test = read("Y,extra,day,shop,x\na,1,,7,9\nc,1,,8,\n,1,,8,3\n")
    result = encode(read(TRAINING), Roles(label="y"), test)
    examples = result.examples
    assert (examples.fixed_test, examples.classes) == (2, ("a", "b", "c"))
    assert examples.labels.tolist() == [1, 2, 1, 0, 2]
    np.testing.assert_array_equal(examples.features[:, 0], [1.5, 2.5, 3.5, 9, np.nan])
    assert (examples.features[:, 1].tolist(), examples.n_values[1]) == ([0, 2, 0, 0, 1], 3)
    assert np.isnan(examples.features[3:, 2:]).all()
    assert {"missing_labels", "classes_only_in_test"} < set(codes(result))


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ("x,y\n1,b\n", "lacks 'shop', 'day'"),
        ("x,shop,day,y\nhigh,x1,2024-01-01,b\n", "'x' is numeric in the dataset and nominal"),
        ("x,shop,day,y\n1,x1,2024-01-01,\n", "No row of the test set has a 'y'"),
    ],
)
def test_a_test_set_that_cannot_match_is_refused(read, test, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        encode(read(TRAINING), Roles(label="y"), read(test, header=1))
    assert refusal.value.field == "test_dataset"


@pytest.mark.parametrize(
    ("row", "group", "finding"),
    [
        ("2.5,x1,2024-01-02,c", None, ["1 of the 2 test rows also occur"]),
        ("2.6,x1,2024-01-02,c", "shop", ["1 of the 2 test rows belong to"]),
        ("2.6,x1,2024-01-02,c", None, []),
    ],
)
def test_test_rows_that_are_not_new_are_counted(read, row, group, finding):
    table, roles = read(TRAINING), Roles(label="y", group=group)
    test = read(f"x,shop,day,y\n{row}\n8,x2,2024-02-01,b\n")
    notices = examine(table.summary, roles, encode(table, roles, test))
    assert [" ".join(notice.message.split()[:8]) for notice in notices] == finding
