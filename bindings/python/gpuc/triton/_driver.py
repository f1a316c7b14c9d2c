"""A Triton driver whose device is the emulator."""

import importlib
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NoReturn

import numpy as np
from triton.backends.amd.driver import ty_to_cpp, wrap_handle_tensordesc
from triton.backends.compiler import GPUTarget
from triton.backends.driver import expand_signature
from triton.runtime import driver

from .. import _host_memory, _native
from ._arguments import pack, with_arrays_as_tensors

_jit: Any = importlib.import_module("triton.runtime.jit")  # `triton.runtime.jit` as an attribute is the decorator.
_MAX_THREADS = 1024


class EmulatedDriver:
    """It serves as its own `utils` too."""

    _displaced: ClassVar[tuple[object, object] | None] = None

    def __init__(self, processor: str, check_workgroup_races: bool) -> None:
        self.wave_size, self.lds_size, self.threads, self.registers = _native.describe_processor(processor)
        if "generic" in processor:
            raise ValueError(f"Triton has no generic targets: name a processor of {processor}'s family")
        self.processor, self.check_workgroup_races = processor.partition(":")[0], check_workgroup_races
        self.utils = self
        self.cycles = 0
        """The emulator's estimate for all launches so far."""

    def activate(self) -> None:
        # `driver.active` would look for a GPU.
        EmulatedDriver._displaced = driver._active, _jit.native_specialize_impl
        driver.set_active(self)
        _jit.native_specialize_impl = with_arrays_as_tensors(_jit.native_specialize_impl)

    @classmethod
    def deactivate(cls) -> None:
        if cls._displaced:
            earlier, _jit.native_specialize_impl = cls._displaced
            driver.set_active(earlier)
            cls._displaced = None

    def get_current_device(self) -> str:
        """Triton keeps a function's target and kernels under this key."""
        return f"emulated {self.processor}"

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("hip", self.processor, self.wave_size)

    def get_active_torch_device(self) -> object:
        return importlib.import_module("torch").device("cpu")

    def map_python_to_cpp_type(self, type: str) -> str:
        return str(ty_to_cpp(type))

    def get_device_properties(self, device: object = None) -> dict[str, object]:
        return {
            "arch": self.processor,
            "warpSize": self.wave_size,
            "max_shared_mem": self.lds_size,
            "max_num_regs": self.registers,
            "max_threads_per_sm": self.threads,
            "multiprocessor_count": 1,
            "cooperativeLaunch": False,
        }

    def get_device_interface(self) -> NoReturn:
        """`triton.testing.do_bench` asks for this first."""
        raise RuntimeError("there is no GPU to time: leave out benchmarks under gpuc.triton.install(emulate=...)")

    def get_benchmarker(self) -> Callable[..., list[float]]:
        def run_once(kernel_call: Callable[[], object], *, quantiles: Sequence[float], **_: object) -> list[float]:
            before = self.cycles
            kernel_call()
            return [float(self.cycles - before)] * len(quantiles)

        return run_once

    def load_binary(self, name: str, code: bytes, shared: int, device: object) -> tuple[object, ...]:
        """There is no module, so that Triton has nothing to unload later, under another driver."""
        registers, scratch_bytes = _native.kernel_resources(code, name)
        return None, code, registers, scratch_bytes // 4, _MAX_THREADS

    def launcher_cls(self, source: object, metadata: object) -> "_Launcher":
        return _Launcher(source, metadata)


class _Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:  # noqa: ANN401 (Triton makes these types as it runs)
        if metadata.launch_cooperative_grid:
            raise ValueError("the emulator runs one workgroup at a time, so it has no cooperative launch")
        self.metadata = metadata
        self.parameters = [
            (str(name), expand_signature([type], None, "tensordesc")) for name, type in source.signature.items()
        ]
        self.expand_and_launch = wrap_handle_tensordesc(self._launch, source.signature, None)

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: int,
        code: bytes,
        packed_metadata: object,
        launch_metadata: object,
        enter: Callable[[object], None] | None,
        leave: Callable[[object], None] | None,
        *arguments: object,
    ) -> None:
        if enter:
            enter(launch_metadata)
        if x * y * z > 0:
            self.expand_and_launch(code, (x, y, z), arguments)
        if leave:
            leave(launch_metadata)

    def _launch(self, code: bytes, grid: tuple[int, int, int], arguments: Sequence[object]) -> None:
        metadata, active = self.metadata, driver.active
        slots = [(name, type) for name, types in self.parameters for type in types]
        # Triton ends each kernel's arguments with these two.
        sizes = {"global_scratch": metadata.global_scratch_size, "profile_scratch": metadata.profile_scratch_size}
        slots += [(name, "*u8") for name in sizes]
        scratch = [np.zeros(size * math.prod(grid), np.uint8) if size else None for size in sizes.values()]
        pairs = zip(slots, [*arguments, *scratch], strict=True)
        packed = [piece for (name, type), value in pairs for piece in pack(name, type, value)]
        block = metadata.num_warps * metadata.warp_size, 1, 1
        cost = _host_memory.run(code, metadata.name, packed, grid, block, metadata.shared, active.check_workgroup_races)
        active.cycles += cost.cycles
