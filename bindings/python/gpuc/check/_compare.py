"""Runs each case on a device and in the emulator, and reports how they differ."""

import json
import platform
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol, TextIO

import numpy as np

from .. import _native
from .._compiler import compile
from .._emulator import Launch
from .._errors import Error
from .._hosts import cache_key
from ._cases import Case

_DIFFERENCES_SHOWN = 8


class Device(Protocol):
    processor: str

    @property
    def description(self) -> Mapping[str, str]: ...

    def run(self, code: bytes, case: Case) -> list[bytes | None]: ...


def check(device: Device, cases: Iterable[Case], report: TextIO) -> Counter[str]:
    """Gives the number of cases with each result. The report has a JSON object on each line."""

    def write(**fields: object) -> None:
        print(json.dumps(fields), file=report, flush=True)

    write(gpuc=cache_key(), system=f"{platform.system()} {platform.release()}", **device.description)
    results: Counter[str] = Counter()
    for case in cases:
        # If the GPU takes the process down, the report ends with the kernel that did it.
        write(started=case.kernel)
        result, details = _run(device, case)
        write(kernel=case.kernel, result=result, **details)
        results[result] += 1
        if result != "same":
            print(f"{case.kernel}: {result}", file=sys.stderr)
        if result == "device error":  # Its queue cannot be trusted any more.
            break
    write(summary=results)
    return results


def _run(device: Device, case: Case) -> tuple[str, dict[str, object]]:
    try:
        code = compile(case.source, processor=device.processor, verify=True, warn=False).data
        launch = Launch(case.grid, case.block, case.arguments, strict=True)
        expected = _native.run(code, case.kernel, launch)["buffers"]
    except Error as error:
        return "gpuc error", {"error": str(error), "source": case.source}
    try:
        found = device.run(code, case)
    except Exception as error:  # tinygrad has no one kind for these.
        return "device error", {"error": repr(error), "source": case.source, "code": code.hex()}
    if differences := list(_differences(case, expected, found)):
        return "differs", {"differences": differences, "source": case.source, "code": code.hex()}
    return "same", {}


def _differences(case: Case, expected: list[bytes | None], found: list[bytes | None]) -> Iterator[dict[str, object]]:
    for index, pair in enumerate(zip(expected, found, strict=True)):
        emulator, device = (np.frombuffer((data := it or b"") + bytes(-len(data) % 4), "<u4") for it in pair)
        if index == case.unordered:
            emulator, device = np.sort(emulator), np.sort(device)
        if (places := np.flatnonzero(emulator != device)).size:
            first = [
                {"offset": 4 * int(at), "emulator": f"{emulator[at]:#010x}", "device": f"{device[at]:#010x}"}
                for at in places[:_DIFFERENCES_SHOWN]
            ]
            yield {"argument": index, "words": places.size, "first": first}
