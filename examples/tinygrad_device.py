"""A tinygrad device whose kernels gpuc compiles and runs in its emulator, with no LLVM in the loop.

pip install ./bindings/python tinygrad==0.14.0
python examples/tinygrad_device.py [gfx942|gfx1100]
"""

import sys
from typing import Any
from unittest import mock

import gpuc
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from tinygrad.device import Compiled, Compiler, Program, TinyELF
from tinygrad.helpers import Context, Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.ops_python import PythonAllocator
from tinygrad.tensor import Tensor

PROCESSOR = sys.argv[1] if len(sys.argv) > 1 else "gfx942"


class GpucCompiler(Compiler):
    def compile(self, src: str) -> bytes:
        return gpuc.compile(src, processor=PROCESSOR, attributes="+cumode").data


class GpucRenderer(AMDLLVMRenderer):
    """tinygrad's own renderer of LLVM IR for AMD GPUs, with gpuc where it would have libLLVM."""

    def __init__(self, target: Target) -> None:
        with mock.patch("tinygrad.runtime.support.compiler_llvm.AMDLLVMCompiler", lambda _: GpucCompiler()):
            super().__init__(Target("AMD", "LLVM", PROCESSOR))


class GpucProgram(Program["GpucDevice"]):
    def __init__(self, dev: "GpucDevice", obj: TinyELF) -> None:
        self.object = obj

    def __call__(
        self,
        *bufs: memoryview,
        global_size: tuple[int, int, int] = (1, 1, 1),
        local_size: tuple[int, int, int] = (1, 1, 1),
        vals: tuple[int, ...] = (),
        **_: object,
    ) -> None:
        buffers = [np.frombuffer(buffer, np.uint8) for buffer in bufs]
        scalars = [np.int32(value) for value in vals]
        gpuc.run(self.object.lib, self.object.name, [*buffers, *scalars], grid=global_size, block=local_size)


class GpucDevice(Compiled):
    def __init__(self, device: str) -> None:
        super().__init__(device, PythonAllocator(self), [GpucRenderer], GpucProgram)  # type: ignore[arg-type]


def check(name: str, tensor: Tensor, expected: NDArray[Any], tolerance: float = 1e-4) -> None:
    np.testing.assert_allclose(tensor.numpy(), expected, rtol=tolerance, atol=tolerance)
    print(f"{name} matches NumPy on {PROCESSOR}")


def main() -> None:
    random = np.random.default_rng(0)
    a, b = random.standard_normal((2, 64, 64), np.float32)
    check("matrix multiplication", Tensor(a) @ Tensor(b), a @ b)

    a16, b16 = a.astype(np.float16), b.astype(np.float16)
    check("f16 matrix multiplication", Tensor(a16) @ Tensor(b16), a16.astype(float) @ b16.astype(float), 1e-2)

    check("softmax", Tensor(a).softmax(), np.exp(a) / np.exp(a).sum(axis=1, keepdims=True))

    image = random.standard_normal((1, 4, 18, 18), np.float32)
    weights = random.standard_normal((8, 4, 3, 3), np.float32)
    windows = sliding_window_view(image, (3, 3), axis=(2, 3))
    check("convolution", Tensor(image).conv2d(Tensor(weights)), np.einsum("ncyxij,ocij->noyx", windows, weights))


if __name__ == "__main__":
    # tinygrad looks for the device NAME in the module tinygrad.runtime.ops_NAME.
    sys.modules["tinygrad.runtime.ops_gpuc"] = sys.modules[__name__]
    with Context(DEV="GPUC", CACHELEVEL=0, PARALLEL=0):
        main()
