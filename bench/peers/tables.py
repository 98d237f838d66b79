"""tables.py DATA_FOLDER [PART ...]: the default fit on real tables, beside default CatBoost.

The folder holds tables/*.csv and classes/*.csv, whose last column is the target. Fold f tests the
rows whose number leaves f when divided by 4: all four folds for small tables, and else the first.
Both sides have one thread. Times are the processor's, and bendfit's include reading the files.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from common import current_openblas, folder, json_of, output_of, print_table, run_parts
from sklearn.metrics import log_loss, mean_squared_error

DATA = Path(sys.argv[1])
BENDFIT = folder("BENDFIT_BUILD") / "src/programs/cli/bendfit"
SMALL_ROWS = 2500


def folds(table: Path) -> Iterator[tuple[Path, Path]]:
    header, *lines = table.read_text().splitlines(keepends=True)
    for fold in range(4 if len(lines) < SMALL_ROWS else 1):
        with tempfile.TemporaryDirectory() as place:
            train, test = Path(place, "train.csv"), Path(place, "test.csv")
            train.write_text(header + "".join(v for i, v in enumerate(lines) if i % 4 != fold))
            test.write_text(header + "".join(lines[fold::4]))
            yield train, test


def ours(train: Path, test: Path, classes: bool) -> tuple[float, float]:
    """The mean square error or log loss, and the seconds."""
    model = train.with_suffix(".json")
    loss = ["--loss", "cross-entropy"] if classes else []
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output_of([BENDFIT, "fit", train, "--threads", 1, "-o", model, *loss], current_openblas())
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    scores = json_of([BENDFIT, "eval", model, test, "--json"], {})
    if scores["rows"] != len(read(test)):
        sys.exit(f"bendfit scored only {scores['rows']} of the test rows")
    return scores["log_loss" if classes else "mse"], seconds


def read(path: Path) -> Any:
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def theirs(train: Path, test: Path, classes: bool) -> tuple[float, float]:
    known, new = read(train), read(test)
    target = known.columns[-1]
    y, new_y = known.pop(target), new.pop(target)
    texts = list(known.select_dtypes(exclude="number").columns)
    for frame in (known, new):
        frame[texts] = frame[texts].fillna("").astype(str)
    kind = CatBoostClassifier if classes else CatBoostRegressor
    model = kind(thread_count=1, verbose=0, allow_writing_files=False, cat_features=texts)
    before = time.process_time()
    model.fit(known, y)
    seconds = time.process_time() - before
    if classes:
        return log_loss(new_y, model.predict_proba(new), labels=model.classes_), seconds
    return mean_squared_error(new_y, model.predict(new)), seconds


def compare(name: str, classes: bool) -> None:
    rows: list[dict[str, object]] = []
    ratios = []
    for table in sorted((DATA / name).glob("*.csv")):
        found = [(ours(*files, classes), theirs(*files, classes)) for files in folds(table)]
        (own, own_time), (other, other_time) = np.mean(found, axis=0).tolist()
        own, other = (own, other) if classes else (own**0.5, other**0.5)
        ratios.append((own / other, own_time / other_time))
        errors = {"bendfit": f"{own:.4g}", "CatBoost": f"{other:.4g}", "ratio": ratios[-1][0]}
        times = {"bendfit, s": own_time, "CatBoost, s": other_time, "time ratio": ratios[-1][1]}
        rows.append({"table": table.stem, **errors, **times})
    error, seconds = np.exp(np.log(ratios).mean(axis=0)).tolist()
    rows.append({"table": "geometric mean", "ratio": error, "time ratio": seconds})
    print_table(f"Test {'log loss' if classes else 'RMSE'} with no options", rows)


if __name__ == "__main__":
    parts = {
        "tables": lambda: compare("tables", False),
        "classes": lambda: compare("classes", True),
    }
    run_parts(parts, sys.argv[2:])
