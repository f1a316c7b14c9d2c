"""tinygrad's own renderer of LLVM IR, with gpuc where it would have libLLVM."""

import builtins
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from tinygrad.device import CompileError as TinygradCompileError
from tinygrad.device import Compiler
from tinygrad.helpers import Target, amdgpu_disassemble
from tinygrad.renderer import llvmir

from .._compiler import compile
from .._errors import CompileError
from .._hosts import cache_key, with_globals


class GpucCompiler(Compiler):
    def __init__(self, processor: str) -> None:
        self.arch = processor
        super().__init__(f"compile_{cache_key()}_{processor}")

    def compile(self, src: str) -> bytes:
        try:
            return compile(src, processor=self.arch, attributes="+cumode").data
        except CompileError as error:  # A search goes on to its next candidate after tinygrad's own error.
            raise TinygradCompileError(f"gpuc: {error}") from error

    def disassemble(self, lib: bytes) -> None:
        amdgpu_disassemble(lib)


def _import(name: str, *rest: Any) -> object:  # noqa: ANN401 (passed on as they are)
    """Even to import tinygrad's own compiler would load libLLVM."""
    if name == "tinygrad.runtime.support.compiler_llvm":
        return SimpleNamespace(AMDLLVMCompiler=GpucCompiler)
    return __import__(name, *rest)


_initialize = with_globals(llvmir.AMDLLVMRenderer.__init__, __builtins__=vars(builtins) | {"__import__": _import})


def _known_relative(processor: str) -> str:
    """tinygrad renders matrix operations right for only a few names. This one has those that the processor runs."""
    relatives = {"gfx950": "gfx950", "gfx9": "gfx942", "gfx11": "gfx1100", "gfx12": "gfx1201"}
    return next((known for prefix, known in relatives.items() if processor.startswith(prefix)), processor)


class AMDLLVMRenderer(llvmir.AMDLLVMRenderer):
    """tinygrad picks renderers by their class's name, so this one answers to `DEV=AMD:LLVM`."""

    def __init__(self, target: Target) -> None:
        _initialize(self, replace(target, arch=_known_relative(target.arch)))
        self.target, self.compiler = target, GpucCompiler(target.arch)
