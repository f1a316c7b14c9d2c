"""Tests of the installed wheel."""

import importlib.metadata
import pickle
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import gpuc
import numpy as np
import pytest
from triton.backends.amd.compiler import assemble_amdgcn

PROJECT = Path(__file__).parents[3]
EXAMPLES = PROJECT / "examples"
PROCESSORS = ["gfx942", "gfx1100"]


@pytest.fixture(name="saxpy")
def compile_saxpy() -> gpuc.Output:
    return gpuc.compile(EXAMPLES / "saxpy.ir")


@pytest.mark.parametrize("processor", PROCESSORS)
def test_run_updates_arrays_in_place(processor: str) -> None:
    code = gpuc.compile(EXAMPLES / "saxpy.ir", processor=processor, verify=True)
    x, whole = np.arange(100, dtype=np.float32), np.ones(200, np.float32)
    cost = gpuc.run(code, "saxpy", [np.int32(100), np.float32(2), x, whole[::2]], grid=2, block=64)
    np.testing.assert_array_equal(whole[::2], 2 * x + 1)
    np.testing.assert_array_equal(whole[1::2], 1)
    assert cost.waves == (2 if processor == "gfx942" else 4)
    assert [kernel["name"] for kernel in code.kernels] == ["saxpy"]


def test_a_fault_changes_no_array(saxpy: gpuc.Output) -> None:
    x, y = np.ones(100, np.float32), np.ones(100, np.float32)
    with pytest.raises(gpuc.Fault, match="saxpy"):
        gpuc.run(saxpy, "saxpy", [np.int32(128), np.float32(2), x, y], grid=2, block=64)
    np.testing.assert_array_equal(y, 1)


def test_wrong_arguments(saxpy: gpuc.Output) -> None:
    x = np.ones(4, np.float32)
    with pytest.raises(TypeError, match="NumPy scalar"):
        gpuc.run(saxpy, "saxpy", [4, 2.0, x, x.copy()], grid=1, block=4)  # type: ignore[list-item]
    with pytest.raises(ValueError, match="shares memory"):
        gpuc.run(saxpy, "saxpy", [np.int32(4), np.float32(2), x, x], grid=1, block=4)
    with pytest.raises(ValueError, match="daxpy"):
        gpuc.run(saxpy, "daxpy", [], grid=1, block=4)
    with pytest.raises(ValueError, match="z80"):
        gpuc.compile(EXAMPLES / "saxpy.ir", processor="z80")


def test_an_error_carries_its_location() -> None:
    with pytest.raises(gpuc.CompileError, match="retrun") as caught:
        gpuc.compile("gpuc 1\nkernel @k() {\n  retrun\n}")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.line, error.column) == (3, 3)


def test_a_divergent_barrier_warns() -> None:
    text = (EXAMPLES / "saxpy.ir").read_text().replace("  jump done", "  barrier\n  jump done")
    with pytest.warns(gpuc.KernelWarning, match="barrier"):
        gpuc.compile(text)


def test_the_wheel_has_the_command_and_the_stable_abi() -> None:
    command = Path(sys.executable).with_name("gpuc")
    assert command.read_bytes().startswith(b"\x7fELF")
    assert subprocess.check_output([command, "--version"], text=True) == f"gpuc {gpuc.__version__}\n"
    assert importlib.metadata.version("gpuc") == gpuc.__version__
    assert "cp311-abi3" in (importlib.metadata.distribution("gpuc").read_text("WHEEL") or "")


def test_a_listing_comes_with_the_object(saxpy: gpuc.Output) -> None:
    both = gpuc.compile(EXAMPLES / "saxpy.ir", listing=True)
    assert (both.data, saxpy.listing) == (saxpy.data, None)
    assert both.listing == gpuc.compile(EXAMPLES / "saxpy.ir", emit="asm").data.decode()


def test_findings_stop_only_a_strict_run() -> None:
    # The two first sources have one parity. Triton has an assembler at hand.
    pair = "v_dual_add_f32 v0, v0, v0 :: v_dual_add_f32 v1, v2, v1\n"
    listing = gpuc.compile(EXAMPLES / "saxpy.ir", processor="gfx1100", emit="asm").data.decode()
    code = assemble_amdgcn(listing.replace("s_endpgm", pair + "s_endpgm"), "gfx1100", "")
    arguments: list[Any] = [np.int32(4), np.float32(2), np.ones(4, np.float32), np.ones(4, np.float32)]
    [finding] = gpuc.run(code, "saxpy", arguments, grid=1, block=4).findings
    assert finding.kind == "hazard"
    with pytest.raises(gpuc.Fault) as caught:
        gpuc.run(code, "saxpy", arguments, grid=1, block=4, strict=True)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(finding)


def test_analyze() -> None:
    [collatz] = gpuc.analyze(EXAMPLES / "collatz.ir")
    assert collatz["irreducible"]
    assert "odd" in collatz["divergent_branches"]


def test_compile_releases_the_gil() -> None:
    steps = "".join(f"  %{index + 1} = mul %{index}, %{index}\n" for index in range(20_000))
    text = f"gpuc 1\nkernel @k(%0: i32, %out: ptr(global)) {{\n{steps}  store %out, %20000\n  return\n}}"
    # With this interval, the main thread runs again only if the other lets go of the GIL by itself.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    outputs: list[gpuc.Output] = []
    thread = threading.Thread(target=lambda: outputs.append(gpuc.compile(text)))
    thread.start()
    ran_meanwhile = not outputs
    thread.join()
    sys.setswitchinterval(interval)
    assert ran_meanwhile
    assert outputs


def test_the_manuals_python() -> None:
    [code] = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/embedding.md").read_text(), re.DOTALL)
    subprocess.run([sys.executable, "-c", code], cwd=PROJECT, check=True)


def test_contraction_follows_the_option() -> None:
    text = (PROJECT / "tests/options/contraction.ll").read_text()
    assert gpuc.compile(text, emit="asm", fp_contract="fast", dynamic_lds=4096).data.count(b"v_fma") == 4
    assert gpuc.compile(text, emit="asm", fp_contract="off").data.count(b"v_fma") == 1


def test_a_library_is_linked() -> None:
    main = "declare void @f()\ndefine amdgpu_kernel void @k() { call void @f() ret void }"
    assert gpuc.compile(main, link=["define void @f() { ret void }"]).kernels[0]["name"] == "k"
    with pytest.raises(gpuc.CompileError, match="of <input>, line 1"):
        gpuc.compile(main, link=[b"define void @f() { retrun }"])


def test_the_optimiser_can_be_left_out() -> None:
    source = PROJECT / "tests/stages/optimize/unroll-whole.ir"
    assert b"scratch_store" in gpuc.compile(source, emit="asm", optimize=False).data
    assert b"scratch_store" not in gpuc.compile(source, emit="asm").data
