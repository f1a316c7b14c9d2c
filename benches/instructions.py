"""Guards compile time by the instructions that the `gpuc` on the path executes, as callgrind counts them.

Unlike a time, the count does not depend on what else the machine is doing. That of an empty kernel is taken off.
"""

import argparse
import csv
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
RECORD = PROJECT / "tests" / "quality" / "compile-time.tsv"
ALLOWED_GROWTH = 0.04
"""The C library picks its copy routines by processor, which moves the count a little."""

WORKLOADS = (
    "gfx942/darktable/basic.clip_rotate_bicubic.ll",
    "gfx942/hashcat/aes_kdf.m13400_loop.ll",
    "gfx1100/tinygrad/conv3x3.ll",
    "gfx1100/triton/matmul_f32.ll",
)
EXAMPLES = ("matrix_multiply.ir", "state_machine.ir")


def count(source: Path, scratch: Path) -> int:
    profile = scratch / "profile"
    callgrind = ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={profile}"]
    subprocess.run([*callgrind, "gpuc", str(source), "-j1", "-o", str(scratch / "kernel.o")], check=True)
    return int(re.findall(r"(?m)^totals: (\d+)", profile.read_text())[0])


def measure(workloads: Path) -> dict[str, int]:
    sources = {name: workloads / name for name in WORKLOADS} | {name: PROJECT / "examples" / name for name in EXAMPLES}
    with tempfile.TemporaryDirectory() as folder:
        empty = Path(folder, "empty.ir")
        empty.write_text("gpuc 1\nkernel @empty() {\n  return\n}\n")
        start_up = count(empty, Path(folder))
        return {name: count(source, Path(folder)) - start_up for name, source in sources.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", type=Path, help="the folder of built workloads")
    parser.add_argument("--record", action="store_true", help="keep the present counts as the new record")
    arguments = parser.parse_args()
    counts = measure(arguments.workloads)
    if arguments.record:
        RECORD.write_text("".join(f"{name}\t{value}\n" for name, value in counts.items()))
    recorded = {name: int(value) for name, value in csv.reader(RECORD.read_text().splitlines(), delimiter="\t")}
    ratios = {name: value / recorded[name] for name, value in counts.items()}
    for name, ratio in ratios.items():
        print(f"{name}: {counts[name]:,} instructions, {ratio:.3f} of the record")
    return int(max(ratios.values()) > 1 + ALLOWED_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
