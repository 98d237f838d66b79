"""What people read: short, in plain words, and within the time that they allow."""

import json
import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

LINEAR = ("--model", "linear")
QUICK = ("--solver", "adam", "--hidden", 2, "--epochs", 1)
ENDLESS = ("--solver", "adam", "--hidden", "2", "--folds", "2", "--epochs")


def lines_of(done):
    return (done.stdout + done.stderr).splitlines()


def cells_of(text, start):
    """The table's line that matches, by heading."""
    lines = [re.split(r"\s\s+", line) for line in text.splitlines()]
    (heading,) = (line for line in lines if line[0] == "target")
    (found,) = (line for line in lines if re.match(start, " ".join(line)))
    return dict(zip(heading, found, strict=True))


def test_each_target_has_its_errors_beside_the_baselines(bendfit, write, table):
    price = 1e6 * table[:, 2]
    write("t.csv", "a,b,price,small", np.c_[table[:, :2], price, 1e-2 * table[:, 0] ** 3])
    done = bendfit("fit", "t.csv", "--target", "price,small", "-o", "m.json")
    assert len(lines_of(done)) <= 10
    assert "Fitted price, small from a, b, on 200 rows." in done.stdout
    row = cells_of(done.stdout, r"price \d+ held-out rows")
    assert 30_000 < int(row["rmse"]) < 80_000 < int(row["linear rmse"])
    assert float(row["R²"]) == pytest.approx(1 - int(row["rmse"]) ** 2 / price.var(), abs=0.005)
    assert float(row["linear R²"]) < float(row["R²"])
    assert float(cells_of(done.stdout, "small")["rmse"]) < 0.01
    info = bendfit("info", "m.json")
    assert cells_of(info.stdout, "price") == row
    assert len(lines_of(info)) <= 10
    for words in (("fit", "t.csv"), ("info", "m.json")):
        assert "trials:" in bendfit(*words, "--verbose").stdout


def test_every_error_names_its_rows(bendfit, write, table):
    write("test.csv", "a,b,y", table[:50] * [1, 1, 2])
    flags = ("--solver", "lm", "--hidden", 6, "--epochs", 30, "--test", "test.csv")
    report = bendfit.json("fit", "data.csv", *flags)
    text = bendfit("fit", "data.csv", *flags, "--verbose").stdout
    for start, prefix in (("y 200 training rows", ""), ("y 50 test rows", "test_")):
        worst = float(cells_of(text, start)["worst error"].rstrip("%")) / 100
        assert worst == pytest.approx(report[f"{prefix}worst_relative_error"], rel=0.05)
    for line in re.findall(r".*worst relative.*", text):
        assert "training" in line or "test" in line
    assert "No rows were held out" in bendfit("fit", "data.csv", *LINEAR).stdout


def test_the_json_keeps_its_keys(bendfit, table):
    errors = {f"{a}{b}_mse" for a in ("", "linear_") for b in ("train", "validation", "test")}
    others = {"model", "family", "rows", "stop", "linear_rank", "errors", "trials", "findings"}
    for flags in (QUICK, ("--solver", "adam", "--epochs", "1e12", "--time-limit", 0.05)):
        report = bendfit.json("fit", "data.csv", *flags, "--validation", 0.2, "--test", "data.csv")
        assert all(report[key] is not None for key in errors | others)
        assert [row["on"] for row in report["errors"]] == ["train", "validation", "test"]


def test_a_linear_model_shows_its_coefficients_and_a_kernel_model_what_it_holds(bendfit, write):
    write("t.csv", "x,y", np.c_[np.arange(9), 250_000 + 2.5 * np.arange(9)])
    assert "intercept 250000, x 2.5." in bendfit("fit", "t.csv", *LINEAR).stdout
    assert "holds the training inputs" in bendfit("fit", "t.csv", "--model", "kernel").stdout


def test_a_messy_table_gets_a_short_report(bendfit):
    random = np.random.default_rng(1)
    cells = random.normal(size=(400, 90)).astype(str)
    cells[:, :30] = random.choice(["p", "q"], (400, 30))
    cells[:, 30:45] = np.char.add("note ", cells[:, 30:45])
    cells[np.arange(40), np.arange(45, 85)] = ""
    names = [f"column {j} {'of a long name ' * (j % 9)}" for j in range(90)]
    np.savetxt("t.csv", cells, "%s", ",", header=",".join(names), comments="")
    lines = lines_of(bendfit("fit", "t.csv", *LINEAR))
    assert len(lines) <= 10
    assert max(map(len, lines)) < 200


@pytest.mark.parametrize("wide", ["inputs", "targets"])
@pytest.mark.parametrize("flags", [LINEAR, QUICK])
def test_no_text_grows_with_the_columns(bendfit, wide, flags):
    sizes = []
    for count in (400, 900):
        np.save("t.npy", np.random.default_rng(1).normal(size=(20, count + 1)))
        targets = ",".join(map(str, range(2 if wide == "targets" else count + 1, count + 2)))
        fit = ("fit", "t.npy", "--target", targets, "--test", "t.npy", *flags, "-o", "m.json")
        assert len(lines_of(bendfit(*fit))) <= 13
        runs = [(*fit, "--verbose"), ("info", "m.json", "--verbose"), ("eval", "m.json", "t.npy")]
        sizes.append([len("".join(lines_of(bendfit(*words)))) for words in runs])
    assert sizes[1] == pytest.approx(sizes[0], rel=0.15)


def test_a_chosen_logarithm_is_said_and_takes_any_value(bendfit, write, table):
    bendfit("fit", "data.csv", *LINEAR, "--log", "a,y", "-o", "m.json")
    write("new.csv", "a,b,y", [[0, 1, 3], [-1, 1, -3], [1, 1, 0]])
    assert "has no logarithm" in bendfit.error("predict", "m.json", "new.csv")
    model = json.loads(Path("m.json").read_text())
    model["inputs"][0]["floor"] = model["outputs"][0]["floor"] = 0.1
    Path("m.json").write_text(json.dumps(model))
    assert "2 rows lie outside" in bendfit("predict", "m.json", "new.csv").stderr
    assert bendfit.json("eval", "m.json", "new.csv")["rows"] == 3
    text = bendfit("info", "m.json", "new.csv", "--plot", "p.svg").stdout
    assert "Chose to fit the logarithms of y, a." in text
    assert "nan" not in Path("p.svg").read_text()


def test_a_series_with_a_chosen_logarithm_takes_any_value(bendfit, write):
    values = np.exp(np.sin(np.arange(50)))
    bendfit("fit", write("s.csv", "v", values), "--lags", 2, *LINEAR, "--log", "v", "-o", "m.json")
    model = json.loads(Path("m.json").read_text())
    for column in model["inputs"] + model["outputs"]:
        column["floor"] = 0.1
    Path("m.json").write_text(json.dumps(model))
    assert bendfit.numbers("forecast", "m.json", write("s.csv", "v", np.r_[values, 0]))[0, 1] > 0


def test_an_empty_list_of_logarithms_reaches_the_library(bendfit, table):
    for flags, expected in (((), None), (("--log", ""), "")):
        bendfit("fit", "data.csv", *QUICK, *flags, "-o", "m.json")
        assert bendfit.json("info", "m.json")["options"].get("log") == expected
        bendfit("fit", "data.csv", *QUICK, *flags, "--resume", "m.json")


def test_studies_are_short_and_name_their_rows(bendfit, table):
    for words in (("compare", *QUICK), ("sweep", "--hidden", "1,2", "--epochs", 3)):
        done = bendfit(words[0], "data.csv", *words[1:])
        assert len(lines_of(done)) <= 10
        assert re.search(r"held-out rmse +± +R²", done.stdout)
        assert "training rmse" not in done.stdout
        assert "training rmse" in bendfit(words[0], "data.csv", *words[1:], "--verbose").stdout


def test_help_has_headings_and_an_example(bendfit):
    for command in re.findall(r"^  (\w+) ", bendfit("--help").stdout, re.MULTILINE):
        assert f"\nExample: bendfit {command} " in bendfit(command, "--help").stdout
    text = bendfit("fit", "--help").stdout
    assert "\nTraining:\n  --solver" in text
    assert "\nColumns:\n  --target" in text


def test_a_studys_time_limit_is_for_the_whole_command(bendfit, table):
    started = time.monotonic()
    limit = ("--time-limit", 1, "--plot", "p.svg")
    result = bendfit.json("sweep", "data.csv", *ENDLESS, "1" + ",1e12" * 30, *limit)
    assert [point["epochs"] for point in result["points"]] == [1]
    assert result["unfinished"] == ["epochs 1e12"] * 30
    text = bendfit("compare", "data.csv", *ENDLESS, "1e12", *limit).stdout
    assert "\nlinear " in text
    assert re.search(r"The time ran out. Not finished: (kernel, )?network\.", text)
    assert time.monotonic() - started < 15
    for command in ("compare", "sweep"):
        assert bendfit.json(command, "data.csv", "--time-limit", 1e-9, "--plot", "p.svg")[
            "unfinished"
        ]
        assert "whole command" in bendfit.error(
            command, "data.csv", "--time-limit", "1,2", status=2
        )


@pytest.mark.parametrize(("command", "epochs"), [("sweep", "1e12,1e12"), ("compare", "1e12")])
def test_ctrl_c_ends_a_study(bendfit, table, command, epochs):
    ours, theirs = pty.openpty()
    words = [bendfit.path, command, "data.csv", *ENDLESS, epochs, "--time-limit", "100"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=theirs, text=True) as process:
        screen = b""
        while b"%" not in screen:
            screen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        assert "Interrupted. Not finished: " in process.communicate(timeout=10)[0]
    assert process.returncode == 0


def test_the_baseline_is_not_worth_a_long_wait(bendfit):
    np.save("t.npy", np.random.default_rng(1).normal(size=(3000, 3000)))
    done = bendfit("fit", "t.npy", *QUICK, "--learning-rate", 1e-3, "--time-limit", 10, "--json")
    assert "Skipped the linear baseline" in done.stderr
    assert json.loads(done.stdout)["linear_train_mse"] is None


def test_a_stopped_fit_says_so_and_gets_no_baseline(bendfit, table):
    done = bendfit("fit", "data.csv", "--solver", "adam", "--epochs", "1e12", "--time-limit", 0.05)
    assert "The time ran out: this is the best model so far." in done.stderr
    assert "linear rmse" not in done.stdout
