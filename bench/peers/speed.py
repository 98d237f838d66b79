"""Training and prediction throughput, beside JAX, PyTorch, NumPy, scikit-learn and FANN."""

import argparse
import statistics
import sys
from pathlib import Path
from typing import Any

from common import current_openblas, folder, json_of, print_table

AVX2_ONLY = {
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENBLAS_L2_SIZE": "512",  # without it, the forced kernel crashes on some newer processors
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def peer_commands() -> dict[str, list[object]]:
    peers, script = folder("BENDFIT_PEERS"), Path(__file__).with_name("one_peer.py")

    def python(environment: str, module: str) -> list[object]:
        return [peers / environment / "bin/python", "-B", script, module]

    return {
        "JAX": python("openblas", "with_jax"),
        "PyTorch": python("openblas", "with_torch"),
        "PyTorch, MKL": python("mkl", "with_torch"),
        "NumPy": python("openblas", "with_numpy"),
        "scikit-learn": python("openblas", "with_sklearn"),
        "FANN": [peers / "fann"],
    }


def shape_of(case: dict[str, Any]) -> str:
    return ",".join(str(case[key]) for key in ("rows", "inputs", "hidden", "batch_size"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debian", action="store_true", help="bendfit on the system's OpenBLAS")
    parser.add_argument("--avx2", action="store_true", help="both sides without AVX-512")
    parser.add_argument("--shapes", default="tiny,online,b10,b100,mid,full,wide,fat")
    args = parser.parse_args()
    theirs = AVX2_ONLY if args.avx2 else {}
    ours = {**theirs, **({} if args.debian else current_openblas())}
    flags = ["--json", *(["--instructions", "avx2"] if args.avx2 else [])]

    def bench(*words: str) -> Any:
        return json_of([folder("BENDFIT_BUILD") / "bench/bendfit-bench", *words, *flags], ours)

    for task, words in (
        ("train", ("all", "--shapes", args.shapes, "--seconds", "0.4")),
        ("predict", ("predict", "--hidden", "50", "--seconds", "0.4")),
    ):
        runs = [bench(*words)]
        shapes = [shape_of(case) for case in runs[0]["cases"]]
        speeds = {}
        for name, command in peer_commands().items():  # bendfit runs again after each peer
            print(f"{task}: {name}", file=sys.stderr)
            speeds[name] = json_of([*command, task, *shapes], theirs)
            runs.append(bench(*words))
        rows = []
        for i, case in enumerate(runs[0]["cases"]):
            own = statistics.median(run["cases"][i]["rows/s"] for run in runs) / 1e6
            peers = {name: s[i] and s[i] / 1e6 for name, s in speeds.items()}
            ratio = own / max(speed or 0 for speed in peers.values())
            name = case.get("shape", "8-50-1")
            rows.append({"shape": name, "bendfit": own, **peers, "over the fastest": ratio})
        machine = ", ".join(str(runs[0][key]) for key in ("cpu", "openblas", "instructions"))
        print_table(f"{task}: million rows a second ({machine})", rows)

    latency = statistics.median(run["cases"][0]["one_row_ns"] for run in runs)
    fann = 1e9 / json_of([*peer_commands()["FANN"], "predict", "256,8,50,1"], theirs)[0]
    row = {"bendfit": latency, "FANN": fann, "ratio": fann / latency}
    print_table("One row through 8-50-1: nanoseconds", [row])


if __name__ == "__main__":
    main()
