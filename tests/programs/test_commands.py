import json
import os
import pty
import resource
import signal
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

QUICK = ("--solver", "lm", "--hidden", "6", "--epochs", "30")


def test_fit_predict_eval_and_info_agree(bendfit, table):
    report = bendfit.json("fit", "data.csv", "-o", "m.json")
    assert {"rows", "parameters", "solver", "epochs", "updates", "seconds"} <= report.keys()
    assert report["validation_mse"] < 0.1 * report["linear_validation_mse"]
    predicted = bendfit.numbers("predict", "m.json", "data.csv")[:, 0]
    mse = np.mean((predicted - table[:, 2]) ** 2)
    assert report["train_mse"] == pytest.approx(mse)
    errors = bendfit.json("eval", "m.json", "data.csv")
    assert errors["r2"] == pytest.approx(1 - mse / table[:, 2].var())
    worst = errors["targets"][0]["worst_relative_error"]
    assert worst == pytest.approx(np.max(abs(predicted / table[:, 2] - 1)))
    assert bendfit.json("info", "m.json")["choice"] == report["choice"]


def test_columns_are_matched_by_name_or_else_by_place(bendfit, table, write):
    bendfit("fit", "data.csv", "-o", "m.json", *QUICK)
    expected = bendfit("predict", "m.json", "data.csv").stdout
    for header, columns in (("y,B,A", [2, 1, 0]), ("", [0, 1]), ("", [0, 1, 2])):
        other = write("other.csv", header, table[:, columns])
        assert bendfit("predict", "m.json", other).stdout == expected
    assert 'no column "b"' in bendfit.error(
        "predict", "m.json", write("o.csv", "a,c", table[:, :2])
    )


def test_column_flags(bendfit, table, write):
    weights = np.arange(200) % 3
    write("w.csv", "w,a,junk,y,b", np.c_[weights, table[:, 0], weights, table[:, 2], table[:, 1]])
    flags = ("--target", "y", "--ignore", "junk", "--weight", "w", "--log", "B,y")
    report = bendfit.json("fit", "w.csv", "--model", "linear", *flags)
    design = np.c_[np.ones(200), table[:, 0], np.log(table[:, 1])] * weights[:, None] ** 0.5
    expected = np.linalg.lstsq(design, np.log(table[:, 2]) * weights**0.5)[0]
    assert report["coefficients"] == pytest.approx(expected, abs=1e-12)
    assert report["terms"] == ["intercept", "a", "log(b)"]


def test_test_rows_guide_nothing(bendfit, table, write):
    bendfit("fit", "data.csv", "-o", "a.json", "--hidden", 3)
    far = write("test.csv", "a,b,y", table[:50] * [1, 1, 2])
    assert (
        bendfit.json("fit", "data.csv", "-o", "b.json", "--hidden", 3, "--test", far)["test_mse"]
        > 1
    )
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()


def test_resuming_gives_the_model_of_one_run(bendfit, table):
    flags = ("--solver", "adam", "--batch-size", 32, "--log", "y", "--validation", 0.2)
    bendfit("fit", "data.csv", "-o", "whole.json", "--epochs", 10, *flags)
    for again in (flags, ()):
        bendfit("fit", "data.csv", "-o", "m.json", "--epochs", 5, *flags)
        bendfit("fit", "data.csv", "-o", "m.json", "--epochs", 5, "--resume", "m.json", *again)
        whole, resumed = (json.loads(Path(f).read_text()) for f in ("whole.json", "m.json"))
        assert whole["parameters"] == resumed["parameters"]
    assert "columns" in bendfit.error(
        "fit", "data.csv", "--resume", "m.json", "--target", "a", status=2
    )


def test_derivatives_intervals_and_the_range(bendfit, table, write):
    bendfit("fit", "data.csv", "-o", "m.json", *QUICK, "--validation", 0.3)
    write("new.csv", "a,b", [[1, 1], [9, 1]])
    done = bendfit("predict", "m.json", "new.csv", "--jacobian", "--interval", 0.9)
    header, inside, _ = (line.split(",") for line in done.stdout.splitlines())
    assert header == ["y", "dy/da", "dy/db", "lower", "upper"]
    y, by_a, by_b, lower, upper = map(float, inside)
    assert (by_a, by_b) == pytest.approx((2 * np.cos(2), np.sin(2)), abs=0.15)
    assert lower < y < upper < lower + 0.4
    assert "1 row lies outside the training range" in done.stderr


def test_sweep_names_the_smallest_width_at_the_floor(bendfit, table):
    result = bendfit.json("sweep", "data.csv", "--hidden", "1,6,12", "--solver", "lm")
    assert [point["parameters"] for point in result["points"]] == [5, 25, 49]
    assert result["smallest_at_the_floor"] == "hidden 6"
    lists = ("--batch-size", "8,full", "--learning-rate", "0.01,1e100", "--epochs", 2, "--folds", 2)
    rows = bendfit.rows("sweep", "data.csv", *lists, "--csv")
    updates = [row[rows[0].index("updates")] for row in rows[1:]]
    assert updates == ["26", "2", "", ""]


def test_compare_prefers_the_simplest(bendfit, table, write):
    curved = bendfit.json("compare", "data.csv", "--hidden", 6, "--folds", 3)
    assert [row["model"] for row in curved["models"]] == ["linear", "kernel", "network"]
    assert curved["simplest_within_one_standard_error"] != "linear"
    table[:, 2] += table[:, 0] - np.sin(2 * table[:, 0]) * table[:, 1]
    flat = bendfit.json("compare", write("flat.csv", "a,b,y", table), "--hidden", 6, "--folds", 3)
    assert flat["simplest_within_one_standard_error"] == "linear"


def test_curve(bendfit, write):
    x = np.linspace(0, 6, 500)
    write("wave.csv", "x,y", np.c_[x, np.sin(x)])
    segments = bendfit.json("curve", "wave.csv", "--max-error", 0.02, "-o", "c.json")["segments"]
    assert np.max(abs(bendfit.numbers("predict", "c.json", "wave.csv")[:, 0] - np.sin(x))) <= 0.02
    assert bendfit.json("curve", "wave.csv", "--segments", segments - 1)["max_error"] > 0.02
    assert bendfit.json("curve", "wave.csv", "--segments", 4, "--smooth")["max_error"] < 0.01


def test_the_bends_experiment(bendfit):
    result = bendfit.json("demo", "--draws", 41)
    test = {row["case"]: row["test_mse"] for row in result["medians"]}
    assert test["1 sigmoid"] > 0.25
    assert all(test[f"{units} sigmoids"] < 0.08 for units in (3, 10, 30))
    assert result["largest_gap_between_no_activation_and_least_squares"] < 1e-8


@pytest.mark.parametrize(
    "words",
    [
        ("fit", "data.csv", *QUICK),
        ("fit", "data.csv", "--inputs", "a", "--log", "a,y", *QUICK),
        ("info", "m.json"),
        ("info", "m.json", "data.csv"),
        ("sweep", "data.csv", "--hidden", "1,2", "--activation", "relu,tanh", "--epochs", 5),
        ("compare", "data.csv", *QUICK, "--folds", 2),
        ("curve", "data.csv", "--inputs", "a", "--segments", 3),
        ("demo", "--draws", 1),
    ],
)
def test_pictures_are_well_formed(bendfit, table, words):
    bendfit("fit", "data.csv", "-o", "m.json", *QUICK)
    bendfit(*words, "--plot", "p.svg")
    paths = [e.get("d") for e in ET.parse("p.svg").iter() if e.tag.endswith("path")]
    assert len(paths) > 10
    assert not any("nan" in d or "inf" in d for d in paths)


def test_a_picture_of_a_million_rows_is_small(bendfit):
    np.save("big.npy", np.random.default_rng(1).uniform(size=(1_000_000, 2)))
    bendfit("fit", "big.npy", "--model", "linear", "--plot", "p.svg")
    assert Path("p.svg").stat().st_size < 250_000


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("fit",), "usage"),
        (("fit", "data.csv", "--hiden", 3), "the nearest is --hidden"),
        (("fit", "data.csv", "--batch_size=3"), "the nearest is --batch-size;"),
        (("fit", "data.csv", "--hidden", "many"), "hidden"),
        (("fit", "data.csv", "--target", "z"), "it has a, b, y"),
        (("fit", "data.csv", "--solver", "lm", "--momentum", 0.9), "no use"),
        (("fit", "data.csv", "-o", "./data.csv"), "would destroy"),
        (("fit", "data.csv", "--plot", "data.csv"), "would destroy"),
        (("sweep", "data.csv", "--folds", 1), "--folds takes at least 2"),
        (("compare", "data.csv", "--folds", 1), "--folds takes at least 2"),
        (("predict", "m.json", "data.csv", "-o", "data.csv"), "would destroy"),
        (("predict", "m.json", "data.csv", "--interval", 95), "between 0 and 1"),
    ],
)
def test_bad_usage(bendfit, table, words, message):
    assert message in bendfit.error(*words, status=2)
    assert np.array_equal(np.loadtxt("data.csv", delimiter=",", skiprows=1), table)


def test_an_unwritable_output_fails_before_training(bendfit, table):
    forever = ("--solver", "sgd", "--epochs", "1e12")
    assert "cannot write" in bendfit.error("fit", "data.csv", "-o", "absent/m.json", *forever)


def test_divergence_writes_no_model(bendfit, table):
    message = bendfit.error(
        "fit", "data.csv", "-o", "m.json", "--solver", "sgd", "--learning-rate", 1e100
    )
    assert "diverged at update" in message
    assert not Path("m.json").exists()


@pytest.mark.parametrize(
    "words",
    [
        ("fit", "data.csv", *QUICK),
        ("predict", "m.json", "data.csv"),
        ("export", "m.json", "--to", "c"),
    ],
)
def test_a_full_disk_damages_nothing(bendfit, table, words):
    bendfit("fit", "data.csv", "-o", "m.json", *QUICK)
    Path("old").write_text("precious")
    done = subprocess.run(
        [bendfit.path, *words, "-o", "old"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
    )
    assert done.returncode == 1
    assert Path("old").read_text() == "precious"
    assert sorted(os.listdir()) == ["data.csv", "m.json", "old"]
    with open("/dev/full", "w") as full:
        assert subprocess.run([bendfit.path, *words], stdout=full, stderr=full).returncode == 1


def test_a_named_pipe_is_opened_once(bendfit, table):
    bendfit("fit", "data.csv", "-o", "m.json", *QUICK)
    os.mkfifo("pipe")
    process = subprocess.Popen([bendfit.path, "predict", "m.json", "data.csv", "-o", "pipe"])
    try:
        assert Path("pipe").read_text() == bendfit("predict", "m.json", "data.csv").stdout
        assert process.wait() == 0
    finally:
        process.kill()


def test_a_closed_pipe_is_no_success(bendfit, table):
    bendfit("fit", "data.csv", "-o", "m.json", *QUICK)
    reader, writer = os.pipe()
    os.close(reader)
    assert (
        subprocess.run([bendfit.path, "predict", "m.json", "data.csv"], stdout=writer).returncode
        != 0
    )


def start_adam(bendfit, *flags, stderr=None):
    """A fit that runs beside the test, and saves m.json."""
    words = ["fit", "data.csv", "-o", "m.json", "--solver", "adam", *flags]
    return subprocess.Popen([bendfit.path, *words], stdout=subprocess.DEVNULL, stderr=stderr)


def test_a_kill_during_saving_leaves_the_old_model(bendfit, table):
    bendfit("fit", "data.csv", "-o", "m.json", *QUICK)
    process = start_adam(bendfit, "--hidden", "30000", "--epochs", "0")
    while process.poll() is None and not any(
        p.stat().st_size for p in Path().glob("*.tmp") if p.exists()
    ):
        pass
    process.kill()
    process.wait()
    assert bendfit.json("info", "m.json")["hidden"] in ([6], [30000])


def test_the_bar_shows_on_a_terminal_and_ctrl_c_keeps_the_model(bendfit, table):
    ours, theirs = pty.openpty()
    process = start_adam(bendfit, "--epochs", "1e12", "--time-limit", "60", stderr=theirs)
    screen = b""
    while b"s left" not in screen:
        screen += os.read(ours, 4096)
    process.send_signal(signal.SIGINT)
    while b"Saved" not in screen:
        screen += os.read(ours, 4096)
    assert process.wait() == 0
    assert b"best model so far" in screen
    assert bendfit.json("info", "m.json")["stop"] == "cancelled"


def test_names_stay_text(bendfit, table, write, shell):
    names = ["*/ #error <b>&\x1b[2J\\", "=cmd|'x'!A1"]
    write("evil.csv", f'a,"{names[0]}","{names[1]}"', table)
    done = bendfit("fit", "evil.csv", "-o", "m.json", "--model", "linear", "--plot", "p.svg")
    assert "\x1b" not in done.stdout + done.stderr + bendfit("info", "m.json").stdout
    assert bendfit.json("info", "m.json")["columns"][1]["name"] == names[0]
    assert bendfit.rows("predict", "m.json", "evil.csv")[0] == ["'" + names[1]]
    bendfit("info", "m.json", "--plot", "q.svg")
    assert any("<b>&" in (e.text or "") for e in ET.parse("q.svg").iter())
    bendfit("export", "m.json", "-o", "m.c")
    bendfit("export", "m.json", "-o", "m.f90")
    shell("cc -Wall -Werror -c m.c && gfortran -Wall -Werror -c m.f90")


def test_saved_models_keep_opening(bendfit, root):
    """Each file beside its predictions, as the release that wrote it made them."""
    folder = root / "tests/models"
    models = sorted(folder.glob("*.json"))
    assert len(models) >= 4
    for model in models:
        found = bendfit.numbers("predict", model, folder / "inputs.csv", "--interval", 0.5)
        expected = np.loadtxt(model.with_suffix(".csv"), delimiter=",", skiprows=1)
        assert found == pytest.approx(expected, rel=1e-12)
    resumed = bendfit.json(
        "fit", folder / "inputs.csv", "--resume", folder / "v1-adam.json", "--epochs", 1
    )
    assert resumed["epochs"] == 4


def test_version_1_is_migrated_whole(bendfit, root):
    folder = root / "tests/models"
    for model in folder.glob("v1-*.json"):
        old, found = json.loads(model.read_text()), bendfit.json("info", model)
        assert old["report"].items() <= found.items()
        assert all(found[part] == old[part] for part in ("options", "trials", "findings"))
    chosen = json.loads((folder / "v1-committee.json").read_text())
    chosen["report"]["choice"] = "lm"
    Path("m.json").write_text(json.dumps(chosen))
    resume = ("fit", folder / "inputs.csv", "--resume", "m.json")
    assert "the automatic choice made" in bendfit.error(*resume, status=2)


def test_the_benchmark_harness_checks_both_precisions(bendfit, build):
    bendfit.path = build / "bench/bendfit-bench"
    sizes = ("--shapes", "online,deep", "--rows", 400, "--seconds", 0.01)
    cases = bendfit.json("all", *sizes, "--precision", "double,single")["cases"]
    assert [case["precision"] for case in cases] == ["double", "single"] * 2


@pytest.mark.parametrize("study", ["width", "batch", "predict", "all"])
def test_the_benchmark_harness(bendfit, build, table, study):
    bendfit.path = build / "bench/bendfit-bench"
    sizes = ("--hidden", "3,50", "--batch-size", "7", "--seconds", 0.01, "--shapes", "tiny")
    result = bendfit.json(study, "data.csv", *sizes, "--plot", "p.svg")
    assert [case["hidden"] for case in result["cases"]] == [3, 50]
    assert all(case["inputs"] == 2 and case["ratio"] > 0 for case in result["cases"])
    assert result["openblas_kernel"] in result["openblas"]
    assert ET.parse("p.svg").getroot().tag.endswith("svg")
