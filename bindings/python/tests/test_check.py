"""The check of a device. No test opens a real one."""

import io
import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest
from gpuc import _native
from gpuc._emulator import Launch
from gpuc.check._cases import Case, examples, random_kernels
from gpuc.check._compare import check

Buffers = list[bytes | None]


@dataclass
class StandIn:
    """The emulator, with its waves in another order."""

    processor: str = "gfx942"
    tamper: Callable[[Buffers], Buffers] = list
    description: dict[str, str] = field(default_factory=dict)

    def run(self, code: bytes, case: Case) -> Buffers:
        launch = Launch(case.grid, case.block, case.arguments, seed=5)
        return self.tamper(_native.run(code, case.kernel, launch)["buffers"])


def results(report: str) -> list[dict[str, Any]]:
    return [entry for entry in map(json.loads, report.splitlines()) if "result" in entry]


def test_every_example_has_a_case() -> None:
    paths = (Path(__file__).parents[3] / "examples").glob("*.ir")
    assert [case.kernel for case in examples()] == sorted(path.stem for path in paths)


@pytest.mark.parametrize("processor", ["gfx942", "gfx950", "gfx1100", "gfx1201"])
def test_no_case_depends_on_timing(processor: str) -> None:
    cases = [*examples(), *random_kernels(range(100), processor)]
    assert check(StandIn(processor), cases, io.StringIO()) == {"same": len(cases)}


def test_a_wrong_bit_is_reported() -> None:
    def flip(buffers: Buffers) -> Buffers:
        wrong = bytearray(buffers[0] or b"")
        wrong[9] ^= 1
        return [bytes(wrong), *buffers[1:]]

    assert check(StandIn(tamper=flip), list(examples())[1:2], report := io.StringIO()) == {"differs": 1}
    [collatz] = results(report.getvalue())
    first = [{"offset": 8, "emulator": "0x00000007", "device": "0x00000107"}]
    assert collatz["differences"] == [{"argument": 0, "words": 1, "first": first}]


def test_an_error_of_the_device_ends_the_check() -> None:
    def hang(buffers: Buffers) -> Buffers:
        raise RuntimeError("Wait timeout")

    assert check(StandIn(tamper=hang), examples(), report := io.StringIO()) == {"device error": 1}
    assert "Wait timeout" in results(report.getvalue())[0]["error"]


def test_on_the_mock_gpu(mock_gpu: dict[str, str], tmp_path: Path) -> None:
    # The mock lacks some instructions, such as the `s_getpc_b64` of crc32, and rounds unaligned addresses down.
    kernels = ["collatz", "compact", "mandelbrot", "saxpy", "k4"]
    command = [sys.executable, "-m", "gpuc.check", "--kernels", "5", "--only", *kernels]
    subprocess.run(command, env=mock_gpu, cwd=tmp_path, check=True)
    assert [entry["kernel"] for entry in results((tmp_path / "gpuc-report.jsonl").read_text())] == kernels
