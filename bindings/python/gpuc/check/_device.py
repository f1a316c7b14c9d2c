"""A GPU, through tinygrad's runtime."""

import importlib.metadata
import struct
from typing import Any, cast

from tinygrad.device import Device, TinyELF
from tinygrad.dtype import dtypes
from tinygrad.helpers import Target

from .. import _native
from .._emulator import Launch
from ._cases import Case


class Gpu:
    def __init__(self) -> None:
        self.device = cast(Any, Device["AMD"])
        self.processor: str = self.device.arch
        self.description = {
            "processor": self.processor,
            "interface": type(self.device.iface).__name__,
            "tinygrad": importlib.metadata.version("tinygrad"),
        }

    def run(self, code: bytes, case: Case) -> list[bytes | None]:
        """Gives the contents of each argument that is a buffer."""
        allocator = self.device.allocator
        contents = {index: it[0] for index, it in enumerate(case.arguments) if isinstance(it, tuple)}
        buffers = {index: allocator.alloc(len(data)) for index, data in contents.items()}
        for index, data in contents.items():
            allocator._copyin(buffers[index], memoryview(bytearray(data)))
        values = [
            struct.pack("<Q", buffers[index].va_addr) if isinstance(argument, tuple) else argument
            for index, argument in enumerate(case.arguments)
        ]
        self._launch(code, case, _native.argument_segment(code, case.kernel, Launch(case.grid, case.block, values)))
        results: list[bytes | None] = [None] * len(case.arguments)
        for index, data in contents.items():
            allocator._copyout(result := memoryview(bytearray(len(data))), buffers[index])
            allocator.free(buffers[index], len(data))
            results[index] = bytes(result)
        return results

    def _launch(self, code: bytes, case: Case, segment: bytes) -> None:
        """tinygrad knows no hidden arguments and puts buffers first, so it is given the whole segment as integers."""
        signature = tuple((None, slot, dtypes.uint8, ()) for slot in range(len(segment)))
        program = self.device.runtime(TinyELF(code, case.kernel, Target("AMD", arch=self.processor), signature))
        program(global_size=tuple(case.grid), local_size=tuple(case.block), vals=tuple(segment), wait=True)
