import argparse
import itertools
import sys
from pathlib import Path

from .. import _native
from ._cases import examples, random_kernels
from ._compare import check


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m gpuc.check",
        description="Runs gpuc's examples and random kernels on an AMD GPU, and compares them with the emulator.",
    )
    parser.add_argument("--kernels", type=int, default=300, metavar="N", help="random kernels to run (default: 300)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the first one's seed (default: 0)")
    parser.add_argument("--only", nargs="+", metavar="KERNEL", help="run only these, such as saxpy or k17")
    parser.add_argument("--report", type=Path, default=Path("gpuc-report.jsonl"), metavar="FILE")
    arguments = parser.parse_args()
    if min(arguments.kernels, arguments.seed) < 0 or arguments.seed + arguments.kernels > 1 << 64:
        parser.error("seeds go from 0 to 2^64")
    try:
        from ._device import Gpu

        gpu = Gpu()
        _native.describe_processor(gpu.processor)
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}; the check needs `pip install tinygrad==0.14.0`")
    except Exception as error:  # tinygrad has no one kind for these.
        reasons = error.exceptions if isinstance(error, ExceptionGroup) else [error]
        sys.exit("\n  ".join(["error: there is no AMD GPU that tinygrad and gpuc can use", *map(str, reasons)]))

    seeds = range(arguments.seed, arguments.seed + arguments.kernels)
    cases = itertools.chain(examples(), random_kernels(seeds, gpu.processor))
    try:
        with arguments.report.open("w") as report:
            results = check(
                gpu, (case for case in cases if not arguments.only or case.kernel in arguments.only), report
            )
    except OSError as error:
        sys.exit(f"error: {error}")
    if not results:
        sys.exit("error: --only names no kernel among the examples and these seeds")
    print(f"{results['same']} of {results.total()} kernels gave the emulator's results on {gpu.processor}.")
    print(f"Please attach {arguments.report} to an issue in gpuc's tracker, whatever the result.")
    return 0 if results["same"] == results.total() else 1


if __name__ == "__main__":
    sys.exit(main())
