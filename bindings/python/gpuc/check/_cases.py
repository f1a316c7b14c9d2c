"""The kernels of the check, each with a launch whose results do not depend on timing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._emulator import three_sides

Argument = bytes | tuple[bytes]
"""A value, or a buffer in a tuple."""


@dataclass(frozen=True)
class Case:
    kernel: str
    source: str
    grid: Sequence[int]
    block: Sequence[int]
    arguments: Sequence[Argument]
    unordered: int | None = None
    """A buffer whose 32-bit elements may come in any order."""


def random_kernels(seeds: range, processor: str) -> Iterator[Case]:
    for seed in seeds:
        source, grid, block, arguments = _native.random_kernel(seed, processor)
        yield Case(f"k{seed}", source, grid, block, [(data,) if is_buffer else data for data, is_buffer in arguments])


def examples() -> Iterator[Case]:
    random = np.random.default_rng(0)

    def zeros(count: int) -> NDArray[np.int32]:
        return np.zeros(count, np.int32)

    def integers(count: int) -> NDArray[np.int32]:
        return random.integers(-160, 160, count, np.int32)

    def octets(count: int, end: int = 256) -> NDArray[np.uint8]:
        return random.integers(0, end, count, np.uint8)

    def floats(count: int) -> NDArray[np.float32]:
        return random.standard_normal(count, np.float32)

    yield _example("binary_search", 2, 96, zeros(150), integers(150), 150, np.sort(integers(100)), 100)
    yield _example("collatz", 2, 70, zeros(140))
    yield _example("compact", 3, 128, zeros(300), zeros(1), integers(300), 300, unordered=0)
    yield _example("crc32", 1, 70, zeros(70), octets(9 * 70), 9)
    yield _example("histogram", 2, 256, zeros(256), octets(3000), 3000)
    yield _example("mandelbrot", (3, 3), (8, 8), zeros(21 * 19), 21, 19, 0.15, 40)
    yield _example("matrix_multiply", (2, 2), (16, 16), zeros(1024), floats(1024), floats(1024), 32)
    yield _example("reduction", 3, 256, zeros(3), floats(600), 600)
    yield _example("saxpy", 2, 64, 100, 1.7, floats(100), floats(101))
    yield _example("state_machine", 1, 90, zeros(90), octets(90 * 20, 7), 20)


def _example(
    name: str,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    *arguments: NDArray[Any] | float,
    unordered: int | None = None,
) -> Case:
    def pack(argument: NDArray[Any] | float) -> Argument:
        if isinstance(argument, np.ndarray):
            return (argument.tobytes(),)
        return (np.int32(argument) if isinstance(argument, int) else np.float32(argument)).tobytes()

    source = (files("gpuc") / "examples" / f"{name}.ir").read_text()
    return Case(name, source, three_sides(grid), three_sides(block), [pack(it) for it in arguments], unordered)
