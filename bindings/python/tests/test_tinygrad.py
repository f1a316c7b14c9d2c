"""tinygrad keeps global state, so each test is a process of its own."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import pytest

OPERATIONS = """
import numpy as np
from tinygrad import Tensor, Variable

def check(tensor, expected, tolerance=1e-4):
    np.testing.assert_allclose(tensor.numpy(), expected, rtol=tolerance, atol=tolerance)

random = np.random.default_rng(0)
a, b = random.standard_normal((2, 32, 32), np.float32)
check(Tensor(a) @ Tensor(b), a @ b)
a16, b16 = a.astype(np.float16), b.astype(np.float16)
check(Tensor(a16) @ Tensor(b16), a16.astype(float) @ b16.astype(float), 1e-2)
check(Tensor(a).softmax(), np.exp(a) / np.exp(a).sum(axis=1, keepdims=True))
check(Tensor(a)[: Variable("rows", 1, 32).bind(5)].sum(0), a[:5].sum(0))
image, weights = a.reshape(1, 4, 16, 16), b.ravel()[:288].reshape(8, 4, 3, 3)
windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(2, 3))
check(Tensor(image).conv2d(Tensor(weights)), np.einsum("ncyxij,ocij->noyx", windows, weights))
"""

LOADS_NO_LLVM = """
with open("/proc/self/maps") as maps:
    assert not [line for line in maps if "libLLVM" in line or "comgr" in line]
"""

# The mock loads these libraries for itself if it finds them.
HIDE_LLVM = """
from tinygrad.runtime.support.c import DLL
find = DLL.findlib
DLL.findlib = lambda name, *paths: None if name == "llvm" or "comgr" in name else find(name, *paths)
"""


def run(code: str, environment: Mapping[str, str]) -> None:
    subprocess.run([sys.executable, "-c", "import gpuc\n" + code], env=environment, check=True)


# With workers, the compiler must find its way into other processes.
@pytest.mark.parametrize(
    ("processor", "workers"), [("gfx942", "0"), ("gfx1100", "2"), ("gfx950", "0"), ("gfx1201", "0")]
)
def test_in_the_emulator(processor: str, workers: str) -> None:
    run(
        f"gpuc.tinygrad.install(emulate={processor!r})" + OPERATIONS + LOADS_NO_LLVM, os.environ | {"PARALLEL": workers}
    )


@pytest.mark.parametrize("processor", ["gfx90a", "gfx942:xnack-", "gfx1102", "gfx12-generic"])
def test_tensor_cores_of_a_processor_that_tinygrad_does_not_name(processor: str) -> None:
    code = """
import re
from tinygrad import Device, Tensor, dtypes
from tinygrad.codegen import to_program
from tinygrad.uop import Ops

for dtype in dtypes.half, dtypes.bfloat16:
    ones = Tensor.ones(32, 32, dtype=dtype).contiguous().realize()
    program = to_program((ones @ ones).schedule_linear().src[-1].src[0], Device.default.renderer)
    assert any(re.search("mfma|wmma", part.arg) for part in program.src if part.op is Ops.SOURCE)
    assert (ones @ ones).float().tolist() == [[32] * 32] * 32
"""
    run(f"gpuc.tinygrad.install(emulate={processor!r})" + code, os.environ | {"PARALLEL": "0"})


@pytest.mark.parametrize("device", ["MOCKKFD+AMD::gfx1100", "MOCKKFD+AMD:LLVM:gfx1100"])
def test_on_the_mock_gpu(mock_gpu: dict[str, str], device: str) -> None:
    run(HIDE_LLVM + "gpuc.tinygrad.install()" + OPERATIONS + LOADS_NO_LLVM, mock_gpu | {"DEV": device, "PARALLEL": "0"})


def test_an_amd_device_picks_gpuc() -> None:
    code = """
import pytest
from tinygrad.device import CompileError, Compiled
from tinygrad.renderer.cstyle import HIPRenderer
from tinygrad.runtime.ops_amd import AMDDevice

device = AMDDevice.__new__(AMDDevice)  # This opens no driver.
Compiled.__init__(device, "AMD", None, [HIPRenderer], None, arch="gfx1100")
gpuc.tinygrad.install()
text = "define amdgpu_kernel void @k() { ret void }"
assert device.compiler.compile(text) == gpuc.compile(text, processor="gfx1100", attributes="+cumode").data
with pytest.raises(CompileError, match="retrun"):
    device.compiler.compile(text.replace("ret", "retrun"))
"""
    run(code, os.environ | {"DEV": "NULL"})


def test_the_manuals_script() -> None:
    [code] = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/tinygrad.md").read_text(), re.DOTALL)
    run(code, os.environ | {"PARALLEL": "0"})
