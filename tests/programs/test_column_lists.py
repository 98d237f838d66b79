"""Names, places and ranges in the flags that list columns."""

import json
from pathlib import Path

import numpy as np
import pytest

FIT = ("fit", "t.csv", "--model", "linear")
VALUES = np.random.default_rng(1).integers(1, 4, (60, 6))


def model(bendfit, flags):
    bendfit(*FIT, "-o", "m.json", *flags.split())
    return json.loads(Path("m.json").read_text())


def names(columns):
    return [column["name"] for column in columns]


@pytest.mark.parametrize(
    ("ranges", "spelt_out"),
    [
        ("--target 4-6", "--target d,e,f"),
        ("--target 5-6,a,2-2 --target 4-5", "--target e,f,a,b,d"),
        ("--inputs 3-5,1", "--inputs c,d,e,a"),
        ("--ignore 1-2,5-6", "--ignore a,b,e,f"),
        ("--categories 2-3", "--categories b,c"),
        ("--log 4-6", "--log d,e,f"),
    ],
)
def test_a_range_is_its_columns_in_order(bendfit, write, ranges, spelt_out):
    write("t.csv", "a,b,c,d,e,f", VALUES)
    found, wanted = model(bendfit, ranges), model(bendfit, spelt_out)
    for key in ("inputs", "outputs", "parameters"):
        assert found[key] == wanted[key]


def test_a_name_wins_over_a_range(bendfit, write):
    write("t.csv", "a,b,c,2019-2020,1-3,2-1", VALUES)
    found = model(bendfit, "--target 1-3 --inputs 2019-2020,2-1,1-2")
    assert names(found["outputs"]) == ["1-3"]
    assert names(found["inputs"]) == ["2019-2020", "2-1", "a", "b"]


def test_a_repeated_name_is_not_a_range(bendfit, write):
    write("t.csv", "a,b,c,d,1-2,1-2", VALUES)
    assert "columns 5 and 6 both answer" in bendfit.error(*FIT, "--target", "1-2")


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--target=5-3", "--target: the range 5-3 runs backwards; write 3-5"),
        ("--inputs=4-7", 'no column "4-7", and a range of its places must lie within 1-6'),
        ("--ignore=0-2", "within 1-6"),
        ("--log=2-99999999999999999999", "within 1-6"),
        ("--target=4-", 'no column "4-"; it has a, b'),
        ("--target=a-c", 'no column "a-c"; it has a, b'),
        ("--target=1-2-3", 'no column "1-2-3"; it has a, b'),
        ("--weight=1-2", "each take one column"),
    ],
)
def test_bad_ranges(bendfit, write, flag, words):
    write("t.csv", "a,b,c,d,e,f", VALUES)
    assert words in bendfit.error(*FIT, flag, status=2)
