"""The stages of Triton's AMD back end that gpuc replaces."""

import re
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from triton import knobs
from triton._C.libtriton import ir, llvm
from triton.backends.amd.compiler import HIPBackend, HIPOptions

from .._compiler import Output, compile
from .._errors import CompileError
from .._hosts import cache_key, with_globals

Metadata = dict[str, Any]
Stages = dict[str, Callable[[Any, Metadata], Any]]

# A fault names a file without its directory, so the name is made the whole path.
_FILE = re.compile(r'!DIFile\(filename: "([^"/][^"]*)", directory: "([^"]+)"')


class FallbackWarning(UserWarning):
    """gpuc refused a kernel, and LLVM compiled it."""


class _WithoutOptimizer:
    """Triton's binding of LLVM, less the optimiser."""

    def __getattr__(self, name: str) -> object:
        return getattr(llvm, name)

    def optimize_module(self, *arguments: object, **options: object) -> None:
        pass


_make_raw_llir = with_globals(HIPBackend.make_llir, llvm=_WithoutOptimizer())


@dataclass(frozen=True)
class Hook:
    """Triton calls this with no arguments for its cache key, and with the stages before each compilation."""

    earlier: Callable[..., Any] | None
    fallback: bool
    llvm_optimizer: bool

    def __call__(
        self,
        backend: object = None,
        stages: Stages | None = None,
        options: HIPOptions = None,
        language: object = None,
        capability: object = None,
    ) -> tuple[str, str] | None:
        if stages is None:
            own = f"{cache_key()}-{self.fallback}-{self.llvm_optimizer}"
            key, digest = self.earlier() if self.earlier else ("", "")
            return f"{key}{own}", f"{digest}{own}"
        if isinstance(backend, HIPBackend):
            compilation = _Compilation(self, dict(stages), options)
            stages.update(llir=compilation.llir, amdgcn=compilation.amdgcn, hsaco=compilation.hsaco)
        if self.earlier:
            self.earlier(backend, stages, options, language, capability)
        return None


@dataclass
class _Compilation:
    """One kernel's way from Triton's own IR to a code object."""

    hook: Hook
    original: Stages
    options: HIPOptions
    output: Output | None = None
    kept: tuple[str, object] | None = None
    """Triton's IR and its context, from which LLVM starts again if it has to."""

    def llir(self, module: ir.module, metadata: Metadata) -> object:
        if self.hook.llvm_optimizer:
            return self.original["llir"](module, metadata)
        if self.hook.fallback:
            self.kept = str(module), module.context
        return _make_raw_llir(module, metadata, self.options)

    def amdgcn(self, text: str, metadata: Metadata) -> object:
        try:
            self.output = self._compile(text, metadata)
        except (CompileError, ValueError) as error:  # The second is for a processor that gpuc lacks.
            if not self.hook.fallback:
                error.add_note("gpuc.triton.install(fallback=True) gives such kernels to LLVM.")
                raise
            assembly = self.original["amdgcn"](self._optimized(*self.kept, metadata) if self.kept else text, metadata)
            warnings.warn(f"LLVM compiled `{metadata['name']}`, which gpuc refused: {error}", FallbackWarning, 1)
            return assembly
        [kernel] = self.output.kernels
        metadata["name"] = kernel["name"]
        if knobs.amd.dump_amdgcn:
            print(self.output.listing)
        return self.output.listing

    def hsaco(self, assembly: str, metadata: Metadata) -> object:
        # Any other assembly is LLVM's, or has been overridden by the user.
        if self.output and assembly == self.output.listing:
            return self.output.data
        return self.original["hsaco"](assembly, metadata)

    def _optimized(self, triton_ir: str, context: object, metadata: Metadata) -> object:
        with tempfile.NamedTemporaryFile("w", suffix=".ttgir") as file:
            print(triton_ir, file=file, flush=True)
            module = ir.parse_mlir_module(file.name, context)
        module.context = context
        return self.original["llir"](module, metadata)

    def _compile(self, text: str, metadata: Metadata) -> Output:
        """Waves for each unit, denormals and the workgroup's size are attributes in the text."""
        return compile(
            _FILE.sub(r'!DIFile(filename: "\2/\1", directory: ""', text),
            processor=self.options.arch,
            fp_contract="fast" if self.options.enable_fp_fusion else "on",
            dynamic_lds=metadata.get("shared", 0),
            listing=True,
            # Triton places the barriers, and its ping-pong schedule has one that only half of the waves reach.
            warn=False,
        )
