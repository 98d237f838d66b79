"""A cell far from all others is named by its line, and spoils no figure."""

from pathlib import Path

import numpy as np
import pytest

LINEAR = ("--model", "linear")


def wave(count=300):
    noise = np.random.default_rng(1).normal(0, 0.5, count)
    return 100 + 20 * np.sin(np.arange(count) * np.pi / 6) + noise


@pytest.mark.parametrize(("column", "name"), [(0, "a"), (2, "y")])
@pytest.mark.parametrize("flags", [(), ("--log", "y"), ("--validation", 0.2)])
def test_the_report_is_that_of_the_other_rows(bendfit, write, table, column, name, flags):
    clean = write("clean.csv", "a,b,y", np.delete(table, 50, axis=0))
    table[50, column] = 1e30
    write("t.csv", "a,b,y", table)
    flags = ("--hidden", 4, "--test", clean, *flags)
    found = bendfit.json("fit", "t.csv", *flags, "--plot", "p.svg", "-o", "m.json")
    expected = bendfit.json("fit", clean, *flags, "--plot", "clean.svg", "-o", "clean.json")
    assert found["wild_values"] == [{"line": 52, "column": name, "value": 1e30}]
    for key in ("errors", "worst_relative_error", "rows"):
        assert found[key] == expected[key]
    assert Path("p.svg").read_text() == Path("clean.svg").read_text()
    bendfit("info", "m.json", "t.csv", "--plot", "p.svg")
    assert Path("p.svg").read_text() == Path("clean.svg").read_text()
    text = bendfit("fit", "t.csv", *flags).stdout
    assert "on 199 of 200 rows (1 set aside)" in text
    assert f"Set aside 1 row for 1 value far from all others: line 52 ({name} = 1e+30)." in text


def test_a_named_model_uses_it_and_the_advice_works(bendfit, write, table):
    table[7, 2] = 12345.678901234567
    write("t.csv", "a,b,y", table)
    for words in (("fit", *LINEAR), ("sweep", "--hidden", "1,2", "--epochs", 2)):
        text = bendfit(words[0], "t.csv", *words[1:]).stdout
        assert "Used 1 value far from all others: line 9 (y = 12345.678901234567)" in text
        value = text.split("--missing ")[1].splitlines()[0].rstrip(".")
        assert bendfit.json("fit", "t.csv", *LINEAR, "--missing", value)["rows"] == 199


@pytest.mark.parametrize("seed", range(8))
def test_lines_are_those_of_the_file(bendfit, table, seed):
    random = np.random.default_rng(seed)
    wild, lines, text = {0, 199, int(random.integers(1, 199))}, [], "Readings\nnote,a,b,y\n"
    for i, (a, b, y) in enumerate(table.tolist()):
        text += random.choice(["", "", "\n", "# remark\n", ",,,\n", "gap,1,,3\n", "\n" * 70])
        lines += [text.count("\n") + 1] * (i in wild)
        note = random.choice([f"n{i}", f'"two\nlines {i}"'])
        text += f"{note},{a},{b},{-9999 if i in wild else y}\n"
    Path("t.csv").write_text(text, newline=random.choice(["\n", "\r\n"]))
    assert [v["line"] for v in bendfit.json("fit", "t.csv", *LINEAR)["wild_values"]] == lines


def test_many_are_counted_and_an_array_has_rows(bendfit):
    values = np.random.default_rng(1).uniform(size=(8000, 2))
    values[::50, 1] = 1e6
    np.save("t.npy", values)
    (line,) = (s for s in bendfit("fit", "t.npy", *LINEAR).stdout.splitlines() if "far from" in s)
    assert "160 values far from all others: row 1 (column2 = 1000000), row 51" in line
    assert "and 158 more" in line


def test_a_series_names_it_once_and_keeps_its_places(bendfit, write):
    values = wave()
    values[270] = 1e6
    write("s.csv", "v", values)
    report = bendfit.json("fit", "s.csv", "--lags", 12, "-o", "m.json")
    assert report["wild_values"] == [{"line": 272, "column": "v", "value": 1e6}]
    used = np.r_[12:270, 283:300]
    held = used[-report["validation_rows"] :]
    assert report["validation_from"] == f"row {held[0] + 1}"
    for name, ends in (("train", used), ("validation", held)):
        yesterday = np.mean((values[ends] - values[ends - 1]) ** 2)
        assert report[f"same_as_yesterday_{name}_mse"] == pytest.approx(yesterday)
    assert report["errors"][0]["rows"] == len(used)
    forecast = bendfit.numbers("forecast", "m.json", "s.csv", "--steps", 3)[:, 1]
    assert forecast == pytest.approx(wave(303)[300:], abs=2)


@pytest.mark.parametrize("first", [0, 270])
def test_a_forecast_does_not_start_from_one(bendfit, write, first):
    values = wave()
    values[-2] = -999
    bendfit("fit", write("s.csv", "v", values), "--lags", 12, "-o", "m.json")
    done = bendfit("forecast", "m.json", write("s.csv", "v", values[first:]), "--steps", 3)
    assert f"replaced by the model's prediction: line {300 - first} (v = -999)" in done.stderr
    forecast = [float(line.split(",")[1]) for line in done.stdout.splitlines()[1:]]
    assert forecast == pytest.approx(wave(303)[300:], abs=2)
    message = bendfit.error("forecast", "m.json", write("s.csv", "v", values[-12:]))
    assert "line 12 (v = -999) is far from all other values" in message


def test_a_forecast_keeps_what_the_model_learnt_and_a_new_level(bendfit, write):
    values = wave()
    bendfit("fit", write("s.csv", "v", values), "--lags", 2, *LINEAR, "-o", "m.json")
    for count in (2, 12, 300):
        higher = write("s.csv", "v", values[-count:] + 5000)
        assert "Far" not in bendfit("forecast", "m.json", higher).stderr
    values[-1] = 1e4
    bendfit("fit", write("s.csv", "v", values), "--lags", 2, *LINEAR, "-o", "m.json")
    assert "but used" in bendfit("forecast", "m.json", "s.csv").stderr


def test_a_prediction_that_overflows_on_a_row_set_aside_does_no_harm(bendfit, write, table):
    table[:, 2] = np.exp(table[:, 0] + table[:, 1])
    table[0, 0] = 1e30
    flags = ("--log", "y", "--plot", "p.svg")
    report = bendfit.json("fit", write("t.csv", "a,b,y", table), *flags)
    assert (report["family"], report["rows"]) == ("linear", 199)
    assert report["worst_relative_error"] < 1e-9
