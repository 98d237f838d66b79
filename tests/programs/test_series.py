import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

LINEAR = ("--lags", 2, "--model", "linear")


def save(days, values, form="%Y-%m-%d", name="s.csv"):
    first = date(2021, 1, 1)
    rows = (
        f"{first + timedelta(int(d)):{form}},{v!r}\n"
        for d, v in zip(days, values.tolist(), strict=True)
    )
    Path(name).write_text("day,level\n" + "".join(rows))
    return name


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y"])
def test_rows_are_ordered_and_gaps_are_counted(bendfit, form):
    days = np.random.default_rng(1).permutation(np.setdiff1d(np.arange(53), [20]))
    save(days, np.sin(0.3 * days), form)
    report = bendfit.json("fit", "s.csv", *LINEAR, "--validation", 0.25, "-o", "m.json")
    assert (report["windows"], report["windows_across_gaps"], report["validation_rows"]) == (
        48,
        2,
        12,
    )
    assert report["validation_from"] == "2021-02-11"
    later = np.arange(41, 53)
    yesterday = np.mean((np.sin(0.3 * later) - np.sin(0.3 * (later - 1))) ** 2)
    assert report["same_as_yesterday_validation_mse"] == pytest.approx(yesterday)

    rows = bendfit.rows("forecast", "m.json", "s.csv", "--steps", 7, "--plot", "p.svg")
    assert rows[-1][0] == "2021-03-01"
    assert [float(row[1]) for row in rows[1:]] == pytest.approx(np.sin(0.3 * np.arange(53, 60)))
    for day, (cell,) in zip(days, bendfit.rows("predict", "m.json", "s.csv")[1:], strict=True):
        assert (
            cell == "" if day in (0, 1, 21, 22) else float(cell) == pytest.approx(np.sin(0.3 * day))
        )


def test_day_or_month_first(bendfit):
    Path("s.csv").write_text("day,level\n" + "".join(f"01/{m:02}/2020,{m}\n" for m in range(1, 11)))
    assert "--date-order" in bendfit.error("fit", "s.csv", *LINEAR)
    for order, following in (("dmy", "2020-11-01"), ("mdy", "2020-01-11")):
        bendfit("fit", "s.csv", *LINEAR, "--date-order", order, "-o", "m.json")
        assert bendfit.rows("forecast", "m.json", "s.csv")[1][0] == following


@pytest.mark.parametrize("gap", ["NA\n", '""\n'])
def test_a_missing_value_is_a_gap_even_without_dates(bendfit, gap):
    Path("s.csv").write_text("level\n" + "".join(gap if i == 5 else f"{i}\n" for i in range(12)))
    assert bendfit.json("fit", "s.csv", *LINEAR)["windows"] == 7


def test_a_series_is_never_read_backwards(bendfit):
    for form, following in (("{}", "2025-01-01"), ("{}0301", "2025-03-01"), ("{}Q4", None)):
        rows = (f"{form.format(year)},{year - 2000}\n" for year in range(2024, 2015, -1))
        Path("s.csv").write_text("when,level\n" + "".join(rows))
        if not following:
            assert "runs backwards" in bendfit.error("fit", "s.csv", *LINEAR)
            continue
        bendfit("fit", "s.csv", *LINEAR, "-o", "m.json")
        day, level = bendfit.rows("forecast", "m.json", "s.csv")[1]
        assert (day, float(level)) == (following, pytest.approx(25))


def test_one_column_with_decimal_commas(bendfit):
    Path("s.csv").write_text("12,5\n13,1\n14,7\n13,9\n15,2\n16,4\n")
    assert "--decimal ," in bendfit.error("fit", "s.csv", *LINEAR)
    assert "target column1" in bendfit("fit", "s.csv", *LINEAR, "--decimal", ",").stderr


def test_faults(bendfit):
    assert "both have the date 2021-01-02" in bendfit.error(
        "fit", save([0, 1, 1, 2], np.ones(4)), *LINEAR
    )
    bendfit("fit", save(range(9), np.arange(9.0)), *LINEAR, "-o", "m.json")
    assert "needs 2" in bendfit.error("forecast", "m.json", save([0, 1, 2, 9], np.ones(4)))
    assert "leak" in bendfit.error("fit", "s.csv", *LINEAR, "--split", "random", status=2)


@pytest.mark.parametrize("flags", [("--model", "linear"), ("--solver", "adam", "--epochs", 1)])
def test_no_later_value_leaks_into_training(bendfit, flags):
    values = np.random.default_rng(1).normal(size=128) + np.sin(np.arange(128))
    models = []
    for change in (0, 0.001):
        values[108:] += change
        bendfit(
            "fit",
            save(range(128), values),
            "--lags",
            28,
            "--validation",
            0.2,
            *flags,
            "-o",
            "m.json",
        )
        models.append(json.loads(Path("m.json").read_text()))
    assert models[0]["parameters"] == models[1]["parameters"]
    assert models[0]["outputs"][0]["shift"] == models[1]["outputs"][0]["shift"]
    assert models[0]["report"]["validation_mse"] != models[1]["report"]["validation_mse"]
