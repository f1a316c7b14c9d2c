"""The device GPUC, whose kernels run in the emulator."""

import numpy as np
from tinygrad.device import Compiled, Program, TinyELF
from tinygrad.runtime.ops_python import PythonAllocator

from .. import _host_memory
from ._renderer import AMDLLVMRenderer

_NOMINAL_CYCLE = 1e-9


class EmulatedProgram(Program["GpucDevice"]):
    def __init__(self, dev: "GpucDevice", obj: TinyELF) -> None:
        self.object = obj

    def __call__(
        self,
        *bufs: memoryview,
        global_size: tuple[int, int, int] = (1, 1, 1),
        local_size: tuple[int, int, int] = (1, 1, 1),
        vals: tuple[int, ...] = (),
        wait: bool = False,
        **_: object,
    ) -> float:
        """The time is a rough measure, by which a search can rank its candidates."""
        arguments: list[_host_memory.Pointer | bytes] = []
        for index, buffer in enumerate(bufs):
            address = np.frombuffer(buffer, np.uint8).ctypes.data
            arguments.append(_host_memory.Pointer(f"data{index}", address, range(address, address + buffer.nbytes)))
        for value, (_name, _slot, type, _shape) in zip(vals, self.object.signature[len(bufs) :], strict=True):
            arguments.append((value % (1 << 8 * type.itemsize)).to_bytes(type.itemsize, "little"))
        cost = _host_memory.run(self.object.lib, self.object.name, arguments, global_size, local_size)
        return cost.cycles * _NOMINAL_CYCLE


class GpucDevice(Compiled):
    def __init__(self, device: str) -> None:
        super().__init__(device, PythonAllocator(self), [AMDLLVMRenderer], EmulatedProgram)  # type: ignore[arg-type]
