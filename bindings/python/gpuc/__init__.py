"""Compile GPU kernels to AMDGPU code objects, analyse their control flow, and run them in an emulator.

`gpuc.triton` and `gpuc.tinygrad` make gpuc the compiler of those hosts.
"""

import importlib
from types import ModuleType

from ._compiler import Output, analyze, compile
from ._emulator import Cost, Local, run
from ._errors import CompileError, Error, Fault, InternalError, KernelWarning
from ._native import VERSION

__version__ = VERSION
__all__ = [
    "CompileError",
    "Cost",
    "Error",
    "Fault",
    "InternalError",
    "KernelWarning",
    "Local",
    "Output",
    "analyze",
    "compile",
    "run",
]


def __getattr__(name: str) -> ModuleType:
    """The plug-ins import their hosts, so each waits until it is named."""
    if name in ("triton", "tinygrad"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
