"""Makes gpuc the AMD compiler of tinygrad 0.14, and can run its kernels with no GPU."""

import importlib.metadata
import sys

from tinygrad.helpers import DEV, Target

from .. import _native
from . import _device
from ._renderer import AMDLLVMRenderer

__all__ = ["install"]


def install(*, emulate: str | None = None) -> None:
    """Compile for the device AMD with gpuc from now on, in this process. Neither libLLVM nor comgr is needed.

    `emulate` names a processor, such as "gfx942". The default device is then GPUC, whose kernels run in the emulator.
    """
    if not (version := importlib.metadata.version("tinygrad")).startswith("0.14."):
        raise RuntimeError(f"gpuc works with tinygrad 0.14, and this is {version}")
    if emulate is not None:
        _native.describe_processor(emulate)
        # tinygrad looks for the device NAME in the module tinygrad.runtime.ops_NAME.
        sys.modules["tinygrad.runtime.ops_gpuc"] = _device
        DEV.value = Target("GPUC", arch=emulate)
        return

    from tinygrad.runtime.ops_amd import AMDDevice

    # A property hides the list that each device sets for itself, on those that are already open too.
    AMDDevice.renderers = property(lambda _: [AMDLLVMRenderer], lambda *_: None)  # type: ignore[assignment]
