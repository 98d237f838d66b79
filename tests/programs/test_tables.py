"""Tables as people save them give the result of the clean one, or a message whose advice works."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

HEADER = ["time", "depth", "flow"]
ROWS = [
    ["1.5", "20", "-3.25"],
    ["2.5", "18", "4.5"],
    ["4", "25", "1250.75"],
    ["5.25", "11", "0.125"],
    ["7", "14", "6"],
]
LINEAR = ("--model", "linear")


def text(separator=",", rows=ROWS, header=HEADER, cell=str, end="\n"):
    lines = [header] * bool(header) + [[cell(c) for c in row] for row in rows]
    return "".join(separator.join(line) + end for line in lines)


def commas(cell):
    return cell.replace(".", ",")


def coefficients(bendfit, content, *flags):
    Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return bendfit.json("fit", "t.csv", *LINEAR, *flags)["coefficients"]


def refusal(bendfit, content, *flags):
    Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return bendfit.error("fit", "t.csv", *LINEAR, *flags)


NAMED = {
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text(" | "),
    "aligned": text("   ", cell=lambda c: c.rjust(9)),
    "spaces after commas": text(", "),
    "spaces round commas": text(" , "),
    "decimal commas": text(";", cell=commas),
    "decimal commas and spaces": text(" ", cell=commas),
    "quoted decimal commas": text(cell=lambda c: f'"{commas(c)}"'),
    "thousands": text().replace("1250.75", '"1,250.75"'),
    "thousands with points": text(";", cell=commas).replace("1250", "1.250"),
    "byte-order mark": "\ufeff" + text(),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "no last line end": text()[:-1],
    "blank rows": text(end="\n\n") + ",,\n",
    "empty columns": text(end=",,\n"),
    "titles": "River data, 2024\nExported on,2024-01-01\n\n" + text(),
    "padded title": "River data;;\n;;\n" + text(";"),
    "separator hint": "sep=;\n" + text(";"),
    "comments": '# one, two, three\n# 5" gauge\n' + text() + "# the end\n",
    "header in a comment": "# made by a program\n# " + text(" "),
    "units": text(rows=[["(s)", "(m)", "m3/s"], *ROWS]),
    "fortran": text(" ", cell=lambda c: f"{float(c):.8E}".replace("E", "D")),
    "row names": text(header=['""', *HEADER], rows=[[f'"{i}"', *r] for i, r in enumerate(ROWS)]),
    "row names without a heading": text(" ", rows=[[f'"{i}"', *r] for i, r in enumerate(ROWS)]),
    "dates": text(
        header=["day", *HEADER], rows=[[f"0{i + 1}/02/2020", *r] for i, r in enumerate(ROWS)]
    ),
    "notes on two lines": text(
        header=["note", *HEADER], rows=[[f'"a, ""b""\n{i}"', *r] for i, r in enumerate(ROWS)]
    ),
    "printed by r": "  time depth flow\n"
    + text(" ", [[str(i + 1), *r] for i, r in enumerate(ROWS)], None),
    "rows named with #": text(
        header=["id", *HEADER], rows=[[f"#{i}", *r] for i, r in enumerate(ROWS)]
    ),
    "sparse notes": text(
        header=["note", *HEADER], rows=[["redo" * (i % 4 == 3), *r] for i, r in enumerate(ROWS)]
    ),
    "a remark after a row": text(" ").replace("4.5", "4.5 # odd"),
    "missing cells": text(rows=[*ROWS, ["", "1", "2"], ["1", "NA", "2"], ["1", "?", "nan"]]),
}


@pytest.mark.parametrize("name", NAMED)
def test_forms_with_names(bendfit, name):
    assert coefficients(bendfit, NAMED[name], "--target", "FLOW") == coefficients(bendfit, text())


@pytest.mark.parametrize("separator", [",", ";", " ", "\t"])
def test_forms_without_names(bendfit, separator):
    plain = text(separator, header=None)
    for content in (plain, "Readings\n" + plain, "# a note\n" + plain):
        assert coefficients(bendfit, content) == coefficients(bendfit, text())


def test_standard_input(bendfit):
    piped = bendfit.json("fit", "-", *LINEAR, stdin=text().encode())
    assert piped["coefficients"] == coefficients(bendfit, text())


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_other_encodings_need_the_flag(bendfit, encoding):
    content = text(header=["durée", "depth", "flow"]).encode(encoding)
    assert "--encoding" in refusal(bendfit, content)
    found = coefficients(bendfit, content, "--encoding", encoding, "--inputs", "DURÉE,depth")
    assert found == coefficients(bendfit, text())


@pytest.mark.parametrize(
    ("content", "place", "flag", "value", "slope"),
    [
        ("x;y\n1;1,234\n2;2,468\n3;3,702\n", "line 2, column 2", "--decimal", ",", 1.234),
        ("x;y\n1;1,234\n2;2,468\n3;3,702\n", "line 2, column 2", "--decimal", ".", 1234),
        ("x;y\n1;1.234\n2;2.468\n3;3.702\n", "line 2, column 2", "--decimal", ",", 1234),
        ("x,2020\n1,2\n2,4\n3,6\n", "line 1", "--header", "1", 2),
        ("0,1,2\n1.5,0,3\n2.5,0,5\n3.5,0,7\n", "line 1", "--header", "1", 2),
        ("x,y,z\n1,2\n2,4\n3,6\n", "line 1", "--header", "no", 2),
        ("x\ty\n1\t500\n2\t1.000\n3\t1.500\n", "line 3, column 2", "--decimal", ",", 500),
    ],
)
def test_ambiguity_stops_and_the_advice_works(bendfit, content, place, flag, value, slope):
    message = refusal(bendfit, content)
    assert f"t.csv, {place}" in message
    assert flag in message
    assert coefficients(bendfit, content, flag, value)[1] == pytest.approx(slope)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (text() + "1,2\n", "line 7, column 3 (flow): this row has 2 cells"),
        (text() + "1,2,3,4\n", "line 7, column 4: this row has 4 cells"),
        (text(rows=[["1", "2"], *ROWS]), "line 2"),
        (text().replace("18", "l8"), 'line 3, column 2 (depth): "l8" is not a finite number'),
        (text().replace("1.5", "1.5.", 1), "line 2, column 1"),
        (text(rows=ROWS * 400) + "1,oops,3\n", "line 2002, column 2"),
        (text(";") + "1;2,5;3\n", "--decimal"),
        (text().replace("18", "inf"), "line 3, column 2"),
        (text().replace("18", '"18'), "quote is never closed"),
        (text(cell=lambda c: c + "%"), "sign or a unit"),
        (text(header=["a", "a", "y"]), "columns 1 and 2"),
        ("x,day\n1,2020-01-01\n2,2020-01-02\n3,2020-01-05\n", 'the target "day" is dates'),
        ("x,y\n", "has no rows"),
        ("k,x,y\na,1,2\nb,2,3\nTotal,3,5\n", "line 4: the last row seems to sum"),
        ("k,y\nup,1\nup,2\nup,3\nUp,3\n", '"up" and "Up" may be one category'),
        ("", "has no rows"),
        ("k,x,y\np,1,3\nq,2,5\nr,3,7\ns,4,9\nSumme,10,24\n", "line 6: the last row seems"),
        (text(rows=[*ROWS, ["#DIV/0!", "1", "2"]]), "line 7, column 1"),
        ("x,y\n" + "<LOD,1\n<LOD,2\n0.5,3\n" * 6, '"<LOD" is not a finite number'),
        ("x,y\n1,\n,2\n1,\n,2\n", "every row has a missing cell"),
        ("y\n1,5\n2,5\n", "decimal comma"),
        ("5 2\n" + "0.5 1.5\n" * 5, "line 1: the first row seems to give the table's size"),
        ("x,y\n1,2\n3\0,4\n", "line 3"),
    ],
    ids=range(23),
)
def test_faults_name_their_place(bendfit, content, words):
    assert words in refusal(bendfit, content)


def test_limits(bendfit):
    assert "limit of 33554432 bytes" in refusal(bendfit, "x,y\n1," + "1" * 70_000_000)
    assert "100001 columns, and the limit is 100000" in refusal(
        bendfit, ("1," * 100_000 + "1\n") * 2
    )
    many = "kind,y\n" + "".join(f"k{i},{i}\n" for i in range(1500))
    assert "limit of 1000 categories" in refusal(bendfit, many, "--categories", "kind")


def test_missing_rows_are_counted_and_keep_their_place(bendfit):
    Path("t.csv").write_text(text(rows=[["1", "-200", "2"], *ROWS, ["1", "", "NA"]]))
    done = bendfit("fit", "t.csv", *LINEAR, "--missing", -200, "-o", "m.json")
    assert "Read 7 rows from t.csv: 2 inputs, target flow; left out 2 rows" in done.stderr
    assert "(depth 2, flow 1)" in done.stderr
    rows = bendfit.rows("predict", "m.json", "t.csv", "--missing", -200)
    assert [row == [""] for row in rows[1:]] == [True, *[False] * 5, True]


def test_a_named_header_may_have_units_in_words_below_it(bendfit):
    content = text(rows=[["seconds", "metres", "litres"], *ROWS])
    found = coefficients(bendfit, content, "--header", 1, "--target", "flow")
    assert found == coefficients(bendfit, text())


def test_na_can_be_a_category(bendfit):
    content = "region,y\n" + "NA,5\nEU,2\n" * 3
    found = coefficients(bendfit, content, "--categories", "region", "-o", "m.json")
    assert found == pytest.approx([2, 3])
    assert bendfit.numbers("predict", "m.json", "t.csv")[0] == pytest.approx(5)


def test_categories(bendfit):
    offsets = {"west": 5, "east": 0, "Süd": -2}
    rows = [
        [kind, f"name {i}", str(i), str(2 * i + offsets[kind])]
        for i, kind in enumerate([*offsets] * 4)
    ]
    Path("t.csv").write_text(text(rows=rows, header=["region", "who", "x", "y"]))
    done = bendfit("fit", "t.csv", *LINEAR, "-o", "m.json")
    assert "region has 3 categories; left out who (free text)" in done.stderr
    Path("new.csv").write_text("x,region\n1,east\n1,Su\u0308d\n1,west\n")
    assert bendfit.numbers("predict", "m.json", "new.csv")[:, 0] == pytest.approx([2, 0, 7])
    Path("new.csv").write_text("x,region\n1,east\n1,north\n")
    assert 'line 3, column 2 (region): the category "north"' in bendfit.error(
        "predict", "m.json", "new.csv", "--incomplete", "error"
    )


@pytest.mark.parametrize("kind", ["<f8", ">f8", "<f4", "<i2", ">i8", "u1"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays(bendfit, write, kind, order):
    values = np.random.default_rng(2).integers(-100 * (kind != "u1"), 100, (30, 3))
    np.save("t.npy", values.astype(kind, order=order))
    for flags in ((), ("--target", 2)):
        found, expected = (
            bendfit.json("fit", f, *LINEAR, *flags) for f in ("t.npy", write("t.csv", "", values))
        )
        assert found["coefficients"] == expected["coefficients"]


def test_bad_arrays(bendfit):
    np.save("t.npy", np.ones((9, 2)))
    Path("cut.npy").write_bytes(Path("t.npy").read_bytes()[:-1])
    np.save("cube.npy", np.ones((2, 2, 2)))
    np.save("objects.npy", np.array([[None]]))
    for name, words in (
        ("cut", "cut short"),
        ("cube", "dimensions"),
        ("objects", "plain integers"),
    ):
        assert words in bendfit.error("fit", f"{name}.npy")


@pytest.mark.parametrize("seed", range(25))
def test_what_is_written_is_read_in_any_order(bendfit, seed):
    random = np.random.default_rng(seed)
    values = random.normal(
        size=(random.integers(8, 60), random.integers(2, 6))
    ) * 10.0 ** random.integers(-9, 9)
    separator = random.choice([",", ";", "\t", "|", "  "])
    cell = commas if separator != "," and random.random() < 0.5 else str
    header = [f"c {j}" for j in range(values.shape[1])] if random.random() < 0.7 else None
    rows = [[repr(v) for v in row] for row in random.permutation(values).tolist()]
    Path("t.csv").write_text(
        text(separator, rows, header, cell, random.choice(["\n", "\r\n", "\r"])), newline=""
    )
    np.save("t.npy", values)
    found = bendfit.json("fit", "t.csv", *LINEAR, "-o", "m.json")
    assert found["coefficients"] == pytest.approx(
        bendfit.json("fit", "t.npy", *LINEAR)["coefficients"], rel=1e-9
    )
    model = json.loads(Path("m.json").read_text())
    assert [c["low"] for c in model["inputs"] + model["outputs"]] == values.min(axis=0).tolist()


def test_predict_streams(bendfit):
    """Answers come while the input is still open."""
    coefficients(bendfit, text(), "-o", "m.json")
    words = [bendfit.path, "predict", "m.json", "-", "-o", "/dev/stdout"]
    with subprocess.Popen(["yes", "1,2"], stdout=subprocess.PIPE) as endless:
        process = subprocess.Popen(words, stdin=endless.stdout, stdout=subprocess.PIPE)
        assert len({process.stdout.readline() for _ in range(100_000)}) == 2
        process.kill()
        process.wait()
        endless.kill()
