from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._compiler import Output
from ._errors import Fault


@dataclass(frozen=True)
class Local:
    """An argument that points to so many bytes of LDS."""

    size: int


@dataclass(frozen=True)
class Cost:
    """Counts over all waves of a run. `lanes_active` is a share from 0 to 1, and cycles are estimates.

    `findings` are the rules of AMD's guides that the code broke without being stopped, once for each instruction.
    `printed` is what the kernel wrote for the standard output and for the standard error.
    """

    waves: int
    instructions: int
    lanes_active: float
    stall_cycles: int
    cycles: int
    findings: tuple[Fault, ...]
    printed: tuple[str, str]


@dataclass(frozen=True)
class Launch:
    """As the native module takes it. A buffer is bytes in a tuple, LDS a size, and mapped memory has a name."""

    grid: Sequence[int]
    block: Sequence[int]
    arguments: Sequence[bytes | tuple[bytes] | int]
    mapped: Sequence[tuple[str, int, bytes]] = ()
    dynamic_lds: int = 0
    seed: int = 0
    step_limit: int | None = None
    strict: bool = False
    check_workgroup_races: bool = False
    check_negative_offsets: bool = False


Argument = NDArray[Any] | np.generic | bytes | Local


def run(
    code: Output | bytes,
    kernel: str,
    arguments: Sequence[Argument],
    *,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    dynamic_lds: int = 0,
    seed: int = 0,
    step_limit: int | None = None,
    strict: bool = False,
    check_workgroup_races: bool = False,
) -> Cost:
    """Run a kernel of a code object in the emulator, with the GIL released. `grid` counts workgroups.

    An array is a buffer in C order, and is updated in place. A NumPy scalar such as `np.int32(5)` is passed by value,
    and so are bytes. A seed other than 0 varies the order of the waves. Raises `Fault`, and then changes no array.
    `strict` and `check_workgroup_races` are the flags of `gpuc run`.
    """
    passed = [_pass(argument) for argument in arguments]
    shape = three_sides(grid), three_sides(block)
    launch = Launch(*shape, passed, (), dynamic_lds, seed, step_limit, strict, check_workgroup_races)
    outcome = _native.run(code.data if isinstance(code, Output) else code, kernel, launch)
    buffers = outcome["buffers"]
    arrays = {index: argument for index, argument in enumerate(arguments) if isinstance(argument, np.ndarray)}
    changed = {index: after for index, after in enumerate(buffers) if after is not None and (after,) != passed[index]}
    for index in changed:
        _check_can_update(index, arrays)
    for index, after in changed.items():
        arrays[index][...] = np.frombuffer(after, arrays[index].dtype).reshape(arrays[index].shape)
    return Cost(*outcome["cost"], tuple(outcome["findings"]), outcome["printed"])


def _pass(argument: Argument) -> bytes | tuple[bytes] | int:
    match argument:
        case np.ndarray() | np.generic() if argument.dtype.hasobject or not argument.dtype.isnative:
            raise TypeError(f"a kernel cannot read the type {argument.dtype}")
        case np.ndarray():
            return (argument.tobytes(),)
        case np.generic():
            return argument.tobytes()
        case bytes():
            return argument
        case Local(size):
            return size
    raise TypeError(f"{argument!r} has no size: pass an array, or a NumPy scalar such as np.int32(5)")


def _check_can_update(index: int, arrays: dict[int, NDArray[Any]]) -> None:
    if not arrays[index].flags.writeable:
        raise ValueError(f"the kernel writes to argument {index}, which is read-only")
    # Each buffer is a copy, so the kernel saw no overlap.
    if any(other != index and np.shares_memory(arrays[index], array) for other, array in arrays.items()):
        raise ValueError(f"the kernel writes to argument {index}, which shares memory with another")


def three_sides(size: int | Sequence[int]) -> tuple[int, ...]:
    sides = tuple(size) if isinstance(size, Sequence) else (size,)
    if not 1 <= len(sides) <= 3:
        raise ValueError(f"{size!r} does not have 1 to 3 dimensions")
    return sides + (1,) * (3 - len(sides))
