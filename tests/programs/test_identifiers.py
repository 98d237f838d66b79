"""A column that only identifies rows is no input."""

import json
from pathlib import Path

import numpy as np
import pytest

LINEAR = ("--model", "linear")
SHUFFLED = np.random.default_rng(1).permutation(200) * 3 + 1000
IDENTIFIERS = (
    "id,ID,No,no.,nr,#,row,rownames,index,idx,Unnamed: 0,Unnamed: 0.1,customer_id,PassengerId,"
    "Sample No,Sample #,S.No.,RowNumber,userid,storeID,id_patient,__index_level_0__"
)
OTHERS = (
    "t,time,step,year,day,iteration,x,n,time_idx,step_id,Day No,atomic number,Reynolds No.,"
    "price index,acid,GRID,NO2,noise,rows,température"
)


def inputs_with(bendfit, write, table, name, values, *flags):
    write("t.csv", f'a,"{name}",b,y', np.c_[table[:, 0], values, table[:, 1:]])
    return bendfit.json("fit", "t.csv", *LINEAR, *flags)["inputs"]


@pytest.mark.parametrize("name", IDENTIFIERS.split(","))
def test_identifiers_are_left_out(bendfit, write, table, name):
    assert inputs_with(bendfit, write, table, name, SHUFFLED) == ["a", "b"]
    assert inputs_with(bendfit, write, table, name, SHUFFLED, "--inputs", "a,2") == ["a", name]


@pytest.mark.parametrize("name", OTHERS.split(","))
def test_times_and_quantities_stay(bendfit, write, table, name):
    assert inputs_with(bendfit, write, table, name, np.arange(200)) == ["a", name, "b"]


@pytest.mark.parametrize(
    "values", [SHUFFLED + 0.5, SHUFFLED // 6, SHUFFLED - 1200, np.r_[SHUFFLED[:-1], SHUFFLED[0]]]
)
def test_a_measurement_with_such_a_name_stays(bendfit, write, table, values):
    assert inputs_with(bendfit, write, table, "NO", values) == ["a", "NO", "b"]


@pytest.mark.parametrize("header", ["id,y", "Unnamed: 0,y"])
def test_a_lone_input_stays(bendfit, write, header):
    write("t.csv", header, np.c_[np.arange(9), 2 * np.arange(9)])
    assert bendfit.json("fit", "t.csv", *LINEAR)["coefficients"][1] == pytest.approx(2)


def test_a_gap_among_the_identifiers_costs_no_row(bendfit, write, table):
    write("t.csv", "id,a,b,y", np.c_[np.r_[np.nan, SHUFFLED[1:]], table])
    assert bendfit.json("fit", "t.csv", *LINEAR)["rows"] == 200


def test_the_order_of_a_sorted_file_is_not_learnt(bendfit, write, table):
    known = table[:150][np.argsort(table[:150, 2])]
    write("t.csv", "id,a,b,y", np.c_[np.arange(150), known])
    write("new.csv", "id,a,b,y", np.c_[np.arange(150, 200), table[150:]])
    done = bendfit("fit", "t.csv", "-o", "m.json")
    assert "left out id (identifies rows)" in done.stderr
    assert "Fitted y from a, b," in done.stdout
    assert bendfit.json("eval", "m.json", "new.csv")["rmse"] < 0.07
    bendfit("fit", "t.csv", "-o", "ignored.json", "--ignore", "id")
    assert Path("m.json").read_bytes() == Path("ignored.json").read_bytes()


@pytest.mark.parametrize("first", [(), ("--inputs", "id,a,b")])
def test_resuming_keeps_the_models_columns(bendfit, write, table, first):
    write("t.csv", "id,a,b,y", np.c_[SHUFFLED, table])
    flags = ("--target", "y", "--solver", "adam", "--epochs", 2, "-o", "m.json")
    bendfit("fit", "t.csv", *flags, *first)
    assert bendfit.json("fit", "t.csv", *flags, "--resume", "m.json")["epochs"] == 4
    assert len(json.loads(Path("m.json").read_text())["inputs"]) == 2 + bool(first)
