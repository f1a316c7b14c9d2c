"""Launches in the emulator on a host's tensors, which may be views and may overlap."""

import ctypes
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

from . import _native
from ._emulator import Cost, Launch
from ._errors import Fault, KernelWarning

# Far apart, so that an access beyond one tensor never lands in another.
_FIRST_ADDRESS, _DISTANCE = 0x6000_0000_0000, 1 << 36
# A host has specialised the kernel on the alignment of its pointers.
_KEPT_ALIGNMENT = 4096


@dataclass(frozen=True)
class Pointer:
    """An address in this process, and the addresses that belong to its tensor. The caller keeps that alive."""

    name: str
    address: int
    extent: range
    is_writable: bool = True


@dataclass
class _Region:
    """Tensors that overlap."""

    start: int
    stop: int
    emulated_start: int
    pointers: list[Pointer] = field(default_factory=list)

    def name(self) -> str:
        return " and ".join(dict.fromkeys(f"`{pointer.name}`" for pointer in self.pointers))

    def check_can_update(self) -> None:
        if not any(pointer.is_writable for pointer in self.pointers):
            raise ValueError(f"the kernel writes to {self.name()}, which is read-only")


def run(
    code: bytes,
    kernel: str,
    arguments: Sequence[Pointer | bytes],
    grid: Sequence[int],
    block: Sequence[int],
    dynamic_lds: int = 0,
    check_workgroup_races: bool = False,
) -> Cost:
    """Raises `Fault`, and then changes no tensor."""
    regions = _place([argument for argument in arguments if isinstance(argument, Pointer)])
    moved = {it: it.address - region.start + region.emulated_start for region in regions for it in region.pointers}
    values = [moved[it].to_bytes(8, "little") if isinstance(it, Pointer) else it for it in arguments]
    mapped = [(it.name(), it.emulated_start, _bytes_at(it.start, it.stop)) for it in regions]
    # Triton reaches tensors through buffer resources of 2 GiB, which would hide an access before the first element.
    launch = Launch(
        grid,
        block,
        values,
        mapped,
        dynamic_lds,
        check_workgroup_races=check_workgroup_races,
        check_negative_offsets=True,
    )
    try:
        outcome = _native.run(code, kernel, launch)
    except Fault as fault:
        _show(*fault.printed)
        raise
    _show(*outcome["printed"])
    results = zip(regions, mapped, outcome["mapped"], strict=True)
    changed = [(region, after) for region, (_, _, before), after in results if before != after]
    for region, _ in changed:
        region.check_can_update()
    for region, after in changed:
        ctypes.memmove(region.start, after, len(after))
    for finding in outcome["findings"]:
        warnings.warn(str(finding), KernelWarning, stacklevel=2)
    return Cost(*outcome["cost"], tuple(outcome["findings"]), outcome["printed"])


def _show(output: str, errors: str) -> None:
    sys.stdout.write(output)
    sys.stderr.write(errors)


def _bytes_at(start: int, stop: int) -> bytes:
    return bytes((ctypes.c_char * (stop - start)).from_address(start))


def _place(pointers: list[Pointer]) -> list[_Region]:
    regions: list[_Region] = []
    for pointer in sorted(pointers, key=lambda pointer: pointer.extent.start):
        start, stop = pointer.extent.start, pointer.extent.stop
        if not regions or start >= regions[-1].stop:
            regions.append(_Region(start, stop, _FIRST_ADDRESS + len(regions) * _DISTANCE + start % _KEPT_ALIGNMENT))
        regions[-1].stop = max(regions[-1].stop, stop)
        regions[-1].pointers.append(pointer)
    return regions
