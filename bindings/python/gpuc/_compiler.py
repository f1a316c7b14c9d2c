import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._errors import KernelWarning

Source = str | bytes | Path
"""Text in gpuc's own language or in LLVM IR, LLVM bitcode, or the `Path` of a file of any of these."""


@dataclass(frozen=True)
class Output:
    """What `compile` wrote, and each kernel's size, registers, spills and stage times, as `gpuc --stats` has them."""

    data: bytes
    kernels: list[dict[str, Any]]
    listing: str | None = None


def compile(
    source: Source,
    *,
    processor: str | None = None,
    attributes: str = "",
    emit: Literal["hsaco", "obj", "asm", "ir", "ll"] = "hsaco",
    verify: bool = False,
    fp_contract: Literal["fast", "on", "off"] = "on",
    dynamic_lds: int = 0,
    link: Iterable[Source] = (),
    listing: bool = False,
    optimize: bool = True,
    warn: bool = True,
) -> Output:
    """Compile every kernel of a module, with the GIL released.

    The processor is by default the one that the text names, or else gfx942. `attributes` is such as "+cumode".
    `fp_contract`, `dynamic_lds` and `link` are the command's `--fp-contract`, `--dynamic-lds` and `--link`.
    With `listing`, an object comes with its assembly text.
    `optimize=False` is `-O0`.
    Raises `CompileError`, and with `warn` gives a `KernelWarning` for what is probably a mistake.
    """
    settings: _native.Settings = {
        "processor": processor,
        "attributes": attributes,
        "emit": emit,
        "verify": verify,
        "fp_contract": fp_contract,
        "dynamic_lds": dynamic_lds,
        "link": [_read(library) for library in link],
        "listing": listing,
        "optimize": optimize,
    }
    data, assembly, statistics, messages = _native.compile(*_read(source), settings)
    for message in messages if warn else ():
        warnings.warn(message.removeprefix("warning: "), KernelWarning, stacklevel=2)
    return Output(data, json.loads(statistics), assembly)


def analyze(source: Source) -> list[dict[str, Any]]:
    """Each function's dominators, cycles and divergence, as `gpuc analyze --format json` has them."""
    functions: list[dict[str, Any]] = json.loads(_native.analyze(*_read(source)))["functions"]
    return functions


def _read(source: Source) -> tuple[bytes, str]:
    """The text, and what messages call it."""
    if isinstance(source, Path):
        return source.read_bytes(), str(source)
    return source.encode() if isinstance(source, str) else source, "<input>"
