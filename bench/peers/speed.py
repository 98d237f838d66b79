"""Training and prediction throughput, beside JAX, PyTorch, NumPy, scikit-learn and FANN."""

import argparse
import statistics
import sys
from collections.abc import Sequence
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

# After the first round, only the peers within this factor of the fastest are timed again.
ROUNDS, CONTENDER = 3, 1.5
PREDICTION = "predict"


def peer_commands(task: str, precision: str) -> dict[str, list[object]]:
    peers, script = folder("BENDFIT_PEERS"), Path(__file__).with_name("one_peer.py")

    def python(environment: str, module: str) -> list[object]:
        return [peers / environment / "bin/python", "-B", script, module, task, precision]

    return {
        "JAX": python("openblas", "with_jax"),
        "PyTorch": python("openblas", "with_torch"),
        "PyTorch-MKL": python("mkl", "with_torch"),
        "NumPy": python("openblas", "with_numpy"),
        "scikit-learn": python("openblas", "with_sklearn"),
        "FANN": [peers / f"fann-{precision}", task],
    }


def shape_of(case: dict[str, Any]) -> str:
    return ",".join(str(case[key]) for key in ("rows", "inputs", "hidden", "batch_size", "solver"))


class Comparison:
    def __init__(self, args: argparse.Namespace) -> None:
        self.peers = args.peers.split(",")
        self.theirs = AVX2_ONLY if args.avx2 else {}
        self.ours = {**self.theirs, **({} if args.debian else current_openblas())}
        self.flags = ["--json", "--seconds", "0.4", *(["--instructions", "avx2"] * args.avx2)]

    def bendfit(self, words: Sequence[str]) -> Any:
        program = folder("BENDFIT_BUILD") / "bench/bendfit-bench"
        return json_of([program, *words, *self.flags], self.ours)

    def row(self, task: str, precision: str, words: Sequence[str]) -> dict[str, object]:
        """Times one shape on each peer in turn, and on bendfit after each."""
        first = self.bendfit(words)
        self.machine = ", ".join(str(first[key]) for key in ("cpu", "openblas", "instructions"))
        case, commands = first["cases"][0], peer_commands(task, precision)
        own, speeds = [case["rows/s"]], {name: list[float]() for name in self.peers}
        contenders = self.peers
        for _ in range(ROUNDS):
            for name in contenders:
                print(f"{task}, {precision}, {shape_of(case)}: {name}", file=sys.stderr)
                speeds[name].append(json_of([*commands[name], shape_of(case)], self.theirs)[0] or 0)
                own.append(self.bendfit(words)["cases"][0]["rows/s"])
            peers = {name: statistics.median(each) / 1e6 for name, each in speeds.items()}
            fastest = max(peers.values())
            contenders = [name for name in peers if peers[name] * CONTENDER > fastest]
        ours = statistics.median(own) / 1e6
        return {
            "shape": case.get("shape", "8-50-1"),
            "bendfit": ours,
            **{name: speed or None for name, speed in peers.items()},
            "over the fastest": ours / fastest if fastest else None,
        }

    def training(self, shapes: Sequence[str], precision: str) -> None:
        rows = [
            self.row("train", precision, ("all", "--shapes", shape, "--precision", precision))
            for shape in shapes
        ]
        print_table(f"train, {precision}: million rows a second ({self.machine})", rows)

    def prediction(self) -> None:
        words = ("predict", "--hidden", "50")
        row = self.row("predict", "double", words)
        print_table(f"predict: million rows a second ({self.machine})", [row])
        ours = statistics.median(
            self.bendfit(words)["cases"][0]["one_row_ns"] for _ in range(ROUNDS)
        )
        command = [*peer_commands("predict", "double")["FANN"], "256,8,50,1,sgd"]
        fann = 1e9 / json_of(command, self.theirs)[0]
        row = {"bendfit": ours, "FANN": fann, "ratio": fann / ours}
        print_table("One row through 8-50-1: nanoseconds", [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debian", action="store_true", help="bendfit on the system's OpenBLAS")
    parser.add_argument("--avx2", action="store_true", help="both sides without AVX-512")
    parser.add_argument(
        "--shapes", default=f"tiny,online,b10,b100,mid,full,wide,fat,deep,{PREDICTION}"
    )
    parser.add_argument("--precision", default="double,single", help="of training")
    parser.add_argument("--peers", default=",".join(peer_commands("train", "double")))
    args = parser.parse_args()
    if unknown := set(args.peers.split(",")) - peer_commands("train", "double").keys():
        parser.error(f"there is no peer {unknown.pop()}")
    comparison, shapes = Comparison(args), args.shapes.split(",")
    if trained := [shape for shape in shapes if shape != PREDICTION]:
        for precision in args.precision.split(","):
            comparison.training(trained, precision)
    if PREDICTION in shapes:
        comparison.prediction()


if __name__ == "__main__":
    main()
