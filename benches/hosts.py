"""Times the whole compilation of Triton's and tinygrad's kernels, with LLVM and with gpuc, in one run.

Both compilers take each kernel in turn, with no cache, and the CPU time is counted. tinygrad needs libLLVM.
"""

import argparse
import importlib
import inspect
import itertools
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import gpuc

Compile = Callable[[bool], object]
"""Compiles one kernel: with gpuc if the argument is true, else with LLVM."""


def triton_kernels(processor: str, llvm_optimizer: bool) -> Iterator[tuple[str, Compile]]:
    import triton
    from triton.backends.compiler import GPUTarget

    host, target = (
        importlib.import_module("triton_host"),
        GPUTarget("hip", processor, 64 if "gfx9" in processor else 32),
    )

    def compile(source: object, options: dict[str, object], with_gpuc: bool) -> object:
        gpuc.triton.install(llvm_optimizer=llvm_optimizer) if with_gpuc else gpuc.triton.uninstall()
        return triton.compile(source, target, {"sanitize_overflow": False} | options)

    for name, call in importlib.import_module("triton_calls").calls(processor).items():
        source, _ = host.specialise(call, triton.compiler.make_backend(target))
        yield name, partial(compile, source, dict(call.options))


def tinygrad_kernels(processor: str, llvm_optimizer: bool) -> Iterator[tuple[str, Compile]]:
    from gpuc.tinygrad._renderer import AMDLLVMRenderer as GpucRenderer
    from tinygrad.codegen import do_to_program
    from tinygrad.helpers import Target
    from tinygrad.renderer.llvmir import AMDLLVMRenderer
    from tinygrad.uop import Ops
    from tinygrad.uop.ops import UOp

    @cache
    def renderer(with_gpuc: bool) -> AMDLLVMRenderer:
        return (GpucRenderer if with_gpuc else AMDLLVMRenderer)(Target("AMD", "LLVM", processor))

    def compile(sink: UOp, with_gpuc: bool) -> object:
        return do_to_program(sink, renderer(with_gpuc))

    for layer, result in importlib.import_module("tinygrad_layers").layers().items():
        sinks = [call.src[0] for call in result.schedule_linear().src if call.src[0].op is Ops.SINK]
        for index, sink in enumerate(sinks):
            yield f"{layer}_{index}", partial(compile, sink)


HOSTS = {"triton": triton_kernels, "tinygrad": tinygrad_kernels}


def seconds(compile: Compile, with_gpuc: bool) -> float:
    start = time.process_time()
    compile(with_gpuc)
    return time.process_time() - start


def measure(title: str, kernels: Iterator[tuple[str, Compile]], repeats: int) -> int:
    """Gives the number of kernels that gpuc refuses. With no repeats, LLVM is not run."""
    pairs, refused = [], 0
    for name, compile in kernels:
        try:
            compile(True)  # This also warms the host's own caches, for both sides.
        except Exception as error:
            print(f"{title} {name}: REFUSED: {error}", flush=True)
            refused += 1
            continue
        if not repeats:
            print(f"{title} {name}: compiled", flush=True)
            continue
        rounds = [(seconds(compile, False), seconds(compile, True)) for _ in range(repeats)]
        llvm, ours = map(min, zip(*rounds, strict=True))
        print(f"{title} {name:24} LLVM {llvm:7.3f} s   gpuc {ours:7.3f} s   {llvm / ours:5.2f} times", flush=True)
        pairs.append((llvm, ours))
    if pairs:
        mean, (llvm, ours) = geometric_mean(a / b for a, b in pairs), map(sum, zip(*pairs, strict=True))
        print(
            f"{title}: {len(pairs)} kernels, {llvm:.1f} s against {ours:.1f} s, {llvm / ours:.2f} times as fast", end=""
        )
        print(f" (geometric mean {mean:.2f})")
    return refused


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path, help="the folder with triton_calls.py and tinygrad_layers.py")
    parser.add_argument("--mcpu", nargs="+", default=["gfx942", "gfx1100"])
    parser.add_argument("--host", nargs="+", choices=list(HOSTS), default=list(HOSTS))
    parser.add_argument("--only", default="", metavar="REGEX", help="keep the kernels whose names match")
    parser.add_argument("--repeats", type=int, default=2, help="the least of so many times counts")
    parser.add_argument("--compile-only", dest="repeats", action="store_const", const=0, help="time nothing")
    parser.add_argument(
        "--llvm-optimizer",
        action=argparse.BooleanOptionalAction,
        default=inspect.signature(gpuc.triton.install).parameters["llvm_optimizer"].default,
        help="whether Triton runs LLVM's optimiser before gpuc; by default as in gpuc.triton.install",
    )
    arguments = parser.parse_args()
    sys.path += [str(arguments.kernels), str(arguments.kernels.resolve().parent)]
    refused = 0
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TRITON_CACHE_DIR=folder, TRITON_ALWAYS_COMPILE="1", DEV="NULL", CACHELEVEL="0", PARALLEL="0")
        for host, processor in itertools.product(arguments.host, arguments.mcpu):
            kernels = HOSTS[host](processor, arguments.llvm_optimizer)
            chosen = (kernel for kernel in kernels if re.search(arguments.only, kernel[0]))
            refused += measure(f"{host} {processor}", chosen, arguments.repeats)
    return 1 if refused else 0


if __name__ == "__main__":
    sys.exit(main())
