"""What the plug-ins for Triton and tinygrad share."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

from . import _native


@functools.cache
def cache_key() -> str:
    """Tells this compiler from any other, builds of one version included."""
    digest = hashlib.sha256(Path(_native.__file__).read_bytes()).hexdigest()
    return f"gpuc_{_native.VERSION.replace('.', '_')}_{digest[:16]}"


def with_globals(function: Callable[..., Any], **names: object) -> Callable[..., Any]:
    """A copy of a host's function that sees other values under some global names.

    Unlike a patch of the host's module, it changes nothing for other callers or threads.
    """
    scope = function.__globals__ | names
    return FunctionType(function.__code__, scope, function.__name__, function.__defaults__, function.__closure__)
