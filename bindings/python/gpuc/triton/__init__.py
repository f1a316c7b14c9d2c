"""Makes gpuc the AMD compiler of Triton 3.9, and can run its kernels with no GPU."""

import triton
from triton import knobs

from ._driver import EmulatedDriver
from ._stages import FallbackWarning, Hook

__all__ = ["FallbackWarning", "install", "uninstall"]


def install(
    *,
    emulate: str | None = None,
    fallback: bool = False,
    llvm_optimizer: bool = True,
    check_workgroup_races: bool = True,
) -> None:
    """Compile with gpuc from now on, in this process. A second call replaces the first.

    `emulate` names a processor, such as "gfx942". Launches then run in the emulator, on NumPy arrays or CPU tensors,
    and raise `gpuc.Fault` for what would go wrong on a device. `check_workgroup_races` applies to those launches.
    A kernel that gpuc refuses raises `gpuc.CompileError`, or with `fallback` goes to LLVM with a `FallbackWarning`.
    `llvm_optimizer` runs LLVM's optimiser before gpuc.
    """
    if not triton.__version__.startswith("3.9."):
        raise RuntimeError(f"gpuc works with Triton 3.9, and this is {triton.__version__}")
    driver = None if emulate is None else EmulatedDriver(emulate, check_workgroup_races)
    uninstall()
    knobs.runtime.add_stages_inspection_hook = Hook(knobs.runtime.add_stages_inspection_hook, fallback, llvm_optimizer)
    if driver:
        driver.activate()


def uninstall() -> None:
    """Give Triton its own compiler and driver back."""
    if isinstance(hook := knobs.runtime.add_stages_inspection_hook, Hook):
        knobs.runtime.add_stages_inspection_hook = hook.earlier
    EmulatedDriver.deactivate()
