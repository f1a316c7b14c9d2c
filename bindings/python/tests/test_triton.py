"""Triton, with gpuc as its compiler and the emulator as its device."""

import inspect
import re
import runpy
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gpuc.triton
import numpy as np
import pytest
import triton
import triton.language as tl
from numpy.typing import NDArray
from triton.backends.compiler import GPUTarget
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

PROJECT = Path(__file__).parents[3]
PROCESSORS = ["gfx942", "gfx1100"]
ALL_GENERATIONS = [*PROCESSORS, "gfx950", "gfx1201", "gfx90a"]


@pytest.fixture(autouse=True)
def emulated() -> Iterator[None]:
    gpuc.triton.install(emulate="gfx942")
    yield
    gpuc.triton.uninstall()


@triton.jit
def axpy(out: tl.tensor, x: tl.tensor, y: tl.tensor, a: float, n: int, BLOCK: tl.constexpr = 64) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    xs, ys = tl.load(x + at, at < n), tl.load(y + at, at < n)
    result = a * xs + ys
    tl.store(out + at, result, at < n)


def ramp(count: int) -> NDArray[np.float32]:
    return np.arange(count, dtype=np.float32)


def compile_axpy(processor: str = "gfx942", **options: object) -> triton.compiler.CompiledKernel:
    signature = {"out": "*fp32", "x": "*fp32", "y": "*fp32", "a": "fp32", "n": "i32", "BLOCK": "constexpr"}
    source = triton.compiler.ASTSource(axpy, signature, {"BLOCK": 64})
    return triton.compile(source, GPUTarget("hip", processor, 64 if processor.startswith("gfx9") else 32), options)


def is_gpucs(kernel: triton.compiler.CompiledKernel) -> bool:
    return b"Linker: LLD" not in kernel.asm["hsaco"] and "; -- Begin function" not in kernel.asm["amdgcn"]


@pytest.mark.parametrize("processor", ALL_GENERATIONS)
def test_matrix_multiplication_and_attention(processor: str) -> None:
    runpy.run_path(str(PROJECT / "examples/triton_kernels.py"))["main"](processor)


def test_the_cache_tells_the_compilers_apart() -> None:
    assert is_gpucs(compile_axpy())
    gpuc.triton.uninstall()
    assert not is_gpucs(compile_axpy())
    gpuc.triton.install()
    assert is_gpucs(kernel := compile_axpy())
    assert kernel.name == "axpy"
    assert "s_endpgm" in kernel.asm["amdgcn"]


def test_options_reach_the_code() -> None:
    fused = re.compile(r"v_(pk_)?fma")
    assert fused.search(compile_axpy(enable_fp_fusion=True).asm["amdgcn"])
    assert not fused.search(compile_axpy(enable_fp_fusion=False).asm["amdgcn"])
    assert "float_denorm_mode_32 0" in compile_axpy(allow_flush_denorm=True).asm["amdgcn"]
    assert "float_denorm_mode_32 3" in compile_axpy().asm["amdgcn"]
    assert "workgroup_processor_mode 0" in compile_axpy("gfx1100", wgp_cu_mode="cu").asm["amdgcn"]


def test_llvms_optimiser_runs_only_if_asked() -> None:
    for wanted in (False, True):
        gpuc.triton.install(llvm_optimizer=wanted)
        assert ("tail call" in compile_axpy().asm["llir"]) == wanted


@pytest.mark.parametrize("llvm_optimizer", [False, True])
def test_a_refusal_goes_to_llvm_only_if_asked(llvm_optimizer: bool) -> None:
    gpuc.triton.install(llvm_optimizer=llvm_optimizer)
    with pytest.raises(ValueError, match="gfx1250"):
        compile_axpy("gfx1250")
    gpuc.triton.install(fallback=True, llvm_optimizer=llvm_optimizer)
    with pytest.warns(gpuc.triton.FallbackWarning, match="LLVM compiled `axpy`"):
        fallen = compile_axpy("gfx1250")
    gpuc.triton.uninstall()
    instructions = re.compile(r"^\t[sv]_.*", re.MULTILINE)
    assert instructions.findall(fallen.asm["amdgcn"]) == instructions.findall(compile_axpy("gfx1250").asm["amdgcn"])


def test_an_earlier_hook_still_runs() -> None:
    calls: list[int] = []

    def earlier(*arguments: object) -> tuple[str, str]:
        calls.append(len(arguments))
        return "key", "digest"

    gpuc.triton.uninstall()
    with triton.knobs.runtime.scope():
        triton.knobs.runtime.add_stages_inspection_hook = earlier
        gpuc.triton.install()
        assert is_gpucs(compile_axpy())
        gpuc.triton.uninstall()
        assert triton.knobs.runtime.add_stages_inspection_hook is earlier
    assert calls == [0, 5]


def test_tensors_may_be_views_and_may_overlap() -> None:
    whole = ramp(201)
    axpy[(2,)](whole[1:101], whole[1:101], whole[101:], np.float32(2), np.int32(100))
    np.testing.assert_array_equal(whole, np.concatenate([[0], 2 * ramp(201)[1:101] + ramp(201)[101:], ramp(201)[101:]]))
    axpy[(0,)](whole[:0], whole[:0], whole[:0], 1.0, 0)


def test_a_read_only_array_is_not_written() -> None:
    frozen = np.frombuffer(bytes(256), np.float32)
    with pytest.raises(ValueError, match="`out`, which is read-only"):
        axpy[(1,)](frozen, ramp(64), ramp(64), 1.0, 64)
    assert not frozen.any()


def test_each_kind_of_argument() -> None:
    @triton.jit
    def gather(
        out: tl.tensor, pair: tl.tuple, wide: tl.int64, flag: tl.int1, half: tl.float16, brain: tl.bfloat16
    ) -> None:
        tl.store(out, tl.load(pair[0] - 2) + pair[1])
        tl.store(out + 1, wide)
        tl.store(out + 2, flag)
        tl.store(out + 3, half)
        tl.store(out + 4, brain)

    out = np.zeros(5)
    gather[(1,)](out, (ramp(8)[::-1], -3), -(2**40), True, 1.5, 2.5)
    np.testing.assert_array_equal(out, [2, -(2**40), 1, 1.5, 2.5])


def test_cpu_tensors() -> None:
    torch = pytest.importorskip("torch")
    x = torch.arange(100, dtype=torch.bfloat16, device=triton.runtime.driver.active.get_active_torch_device())
    out = torch.zeros(2, 100)
    axpy[(2,)](out[1], x, x, 2.0, 100)
    assert out.equal(torch.stack([0 * x.float(), 3 * x.float()]))
    with pytest.raises(gpuc.Fault, match="`out`"):
        axpy[(2,)](out[0, :99], x, x, 2.0, 100)


def test_the_autotuner_ranks_by_the_emulators_estimate() -> None:
    configs = [triton.Config({"BLOCK": size}, num_warps=1) for size in (64, 256, 128)]
    tuned, out = triton.autotune(configs, ["n"])(axpy), np.zeros(1024, np.float32)
    tuned[lambda meta: (1024 // meta["BLOCK"],)](out, ramp(1024), ramp(1024), 2.0, 1024)
    assert tuned.best_config is configs[1]
    np.testing.assert_array_equal(out, 3 * ramp(1024))


def test_the_device_has_what_scripts_compute_occupancy_from() -> None:
    properties = triton.runtime.driver.active.utils.get_device_properties(0)
    names = "warpSize", "max_shared_mem", "max_threads_per_sm", "max_num_regs"
    assert [properties[name] for name in names] == [64, 65536, 2048, 131072]


def test_a_generic_target_is_refused() -> None:
    with pytest.raises(ValueError, match="no generic targets"):
        gpuc.triton.install(emulate="gfx11-generic")


def test_a_benchmark_says_why_it_cannot_run() -> None:
    with pytest.raises(RuntimeError, match="no GPU to time"):
        triton.testing.do_bench(lambda: None)


def expect_fault(
    kind: str, kernel: triton.JITFunction, text: str, *arguments: NDArray[Any] | float, programs: int
) -> str:
    """`text` is on the line at fault."""
    with pytest.raises(gpuc.Fault) as caught:
        kernel[(programs,)](*arguments)
    lines, first = inspect.getsourcelines(kernel.fn)
    [line] = [first + index for index, found in enumerate(lines) if text in found]
    assert (caught.value.kind, caught.value.file, caught.value.line) == (kind, __file__, line)
    assert lines[line - first].strip() in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("processor", ALL_GENERATIONS)
def test_an_access_out_of_bounds(processor: str) -> None:
    gpuc.triton.install(emulate=processor)
    whole = np.zeros(200, np.float32)
    shown = expect_fault(
        "access out of bounds", axpy, "tl.store", whole[:99], ramp(100), whole[100:], 2.0, 100, programs=2
    )
    assert "offset 396 of `out` (396 bytes)" in shown
    assert not whole.any()


@pytest.mark.parametrize("processor", ALL_GENERATIONS)
def test_an_access_before_the_first_element(processor: str) -> None:
    @triton.jit
    def differences(out: tl.tensor, x: tl.tensor) -> None:
        at = tl.arange(0, 64)
        earlier = tl.load(x + (at - 1))
        tl.store(out + at, tl.load(x + at) - earlier)

    gpuc.triton.install(emulate=processor)
    assert "offset -4 of `x`" in expect_fault(
        "access out of bounds", differences, "earlier =", ramp(64), ramp(64), programs=1
    )


def test_a_race_between_programs() -> None:
    @triton.jit
    def count(total: tl.tensor) -> None:
        before = tl.load(total + tl.arange(0, 256))
        tl.store(total + tl.arange(0, 256), before + 1)

    @triton.jit
    def shift(x: tl.tensor) -> None:
        at = tl.program_id(0) * 256 + tl.arange(0, 256)
        tl.store(x + at, tl.load(x + at + 256))

    assert "reads what workgroup 0,0,0 writes" in expect_fault("race", count, "tl.load", ramp(256), programs=2)
    assert "writes what workgroup 0,0,0 reads" in expect_fault("race", shift, "tl.store", ramp(768), programs=2)
    gpuc.triton.install(emulate="gfx942", check_workgroup_races=False)
    count[(2,)](total := ramp(256))
    np.testing.assert_array_equal(total, ramp(256) + 2)


@pytest.mark.parametrize("processor", ALL_GENERATIONS)
def test_atomics_locks_and_equal_stores_are_no_races(processor: str) -> None:
    @triton.jit
    def share(sums: tl.tensor, locked: tl.tensor, lock: tl.tensor, equal: tl.tensor) -> None:
        at = tl.arange(0, 256)
        tl.store(equal + at, 7)
        tl.atomic_add(sums + at, 1, sem="relaxed")
        while tl.atomic_cas(lock, 0, 1) == 1:
            pass
        tl.store(locked + at, tl.load(locked + at) + 1)
        tl.debug_barrier()
        tl.atomic_xchg(lock, 0)

    gpuc.triton.install(emulate=processor)
    sums, locked, lock, equal = arrays = np.zeros((4, 256), np.int32)
    share[(3,)](sums, locked, lock, equal)
    np.testing.assert_array_equal(arrays[:, 0], [3, 3, 0, 7])


def test_an_undefined_value() -> None:
    @gluon.jit
    def unwritten(out: gl.tensor) -> None:
        layout: gl.constexpr = gl.BlockedLayout([1], [64], [4], [0])
        shared = gl.allocate_shared_memory(gl.float32, [256], gl.SwizzledSharedLayout(1, 1, 1, [0]))
        values = shared.load(layout)
        gl.store(out + gl.arange(0, 256, layout), values)

    expect_fault("undefined value", unwritten, "gl.store", ramp(256), programs=1)


@pytest.mark.filterwarnings("error::gpuc.KernelWarning")
@pytest.mark.parametrize("processor", ALL_GENERATIONS)
def test_print_and_assert(capsys: pytest.CaptureFixture[str], processor: str) -> None:
    @triton.jit(debug=True)
    def small(x: tl.tensor) -> None:
        values = tl.load(x + tl.arange(0, 64))
        tl.device_print("sum", tl.sum(values))
        tl.device_assert(values < 64, "too large")

    gpuc.triton.install(emulate=processor)
    kernel = small[(1,)](ramp(64), num_warps=1)
    gpuc.compile(kernel.asm["llir"], processor=processor)  # The barrier before the trap gets no warning.
    assert "sum: 2016.0" in capsys.readouterr().out
    expect_fault("trap", small, "device_assert", ramp(64) + 1, programs=1)
    assert "too large" in capsys.readouterr().err


def test_a_sample_of_production_kernels(jit_kernels: Path) -> None:
    sample = "gemm_fp8$|gemm_int4|attention_paged|device_print|libdevice_f64|quantise_fp8"
    command = [f"{PROJECT}/benches/hosts.py", str(jit_kernels), "--host", "triton", "--only", sample, "--compile-only"]
    ran = subprocess.run([sys.executable, *command, "--mcpu", *ALL_GENERATIONS], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "KernelWarning" not in ran.stderr


def test_the_manuals_script_shows_its_fault(tmp_path: Path) -> None:
    blocks = dict(re.findall(r"```(python|text)\n(.*?)```", (PROJECT / "docs/triton.md").read_text(), re.DOTALL))
    (script := tmp_path / "double.py").write_text(blocks["python"])
    errors = subprocess.run([sys.executable, script], capture_output=True, text=True).stderr
    # Addresses and registers vary.
    first, _, rest = blocks["text"].replace("/home/you", str(tmp_path)).split("\n", 2)
    assert first.partition(", ")[2] in errors
    assert errors.endswith(rest)
