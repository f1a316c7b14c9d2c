"""Compile GPU kernels to AMDGPU code objects, analyse their control flow, and run them in an emulator."""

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
