"""The arguments of an emulated launch, as Triton's own launcher would pass them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._host_memory import Pointer

TritonType = str | tuple["TritonType", ...]


class _Tensor:
    """What Triton asks of a tensor when it specialises a kernel."""

    def __init__(self, array: NDArray[Any]) -> None:
        if not array.dtype.isnative or array.dtype.kind in "OUSc":
            raise TypeError(f"a kernel cannot read the type {array.dtype}")
        self.array, self.dtype = array, array.dtype.name

    def data_ptr(self) -> int:
        return self.array.ctypes.data

    def ptr_range(self) -> int:
        """Under 2 GiB, Triton addresses a tensor from its first element, with offsets that cannot be negative."""
        extent = _pointer("", self.array).extent
        return len(extent) if extent.start == self.data_ptr() else 1 << 63


def with_arrays_as_tensors(specialize: Callable[..., object]) -> Callable[..., object]:
    def disguise(value: object) -> object:
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(disguise, value))  # A named tuple keeps its type.
        if isinstance(value, np.generic):
            return value.item()
        return _Tensor(value) if isinstance(value, np.ndarray) else value

    return lambda backend, value, *flags: specialize(backend, disguise(value), *flags)


def pack(name: str, type: TritonType, value: Any) -> Iterator[Pointer | bytes]:  # noqa: ANN401 (`type` says what it is)
    if isinstance(type, tuple):
        for index, (part_type, part) in enumerate(zip(type, value, strict=True)):
            yield from pack(f"{name}[{index}]", part_type, part)
    elif type.startswith("*"):
        yield (value or 0).to_bytes(8, "little") if isinstance(value, int | None) else _pointer(name, value)
    elif type == "bf16":
        yield np.float32(value).tobytes()[2:]
    elif type.startswith("f"):
        yield np.array(value, f"float{type[-2:]}").tobytes()
    elif type != "constexpr":
        size = max(int(type[1:]) // 8, 1)
        yield (int(value) % (1 << 8 * size)).to_bytes(size, "little")


def _pointer(name: str, tensor: Any) -> Pointer:  # noqa: ANN401 (an array, or whatever acts as PyTorch's tensors do)
    if isinstance(tensor, np.ndarray):
        address = tensor.ctypes.data
        return Pointer(
            name, address, _extent(address, tensor.shape, tensor.strides, tensor.itemsize), tensor.flags.writeable
        )
    if tensor.device.type != "cpu":
        raise ValueError(f"`{name}` is on {tensor.device}, and the emulator takes NumPy arrays and CPU tensors")
    address, size = tensor.data_ptr(), tensor.element_size()
    return Pointer(name, address, _extent(address, tensor.shape, [step * size for step in tensor.stride()], size))


def _extent(address: int, shape: Sequence[int], strides: Sequence[int], element_size: int) -> range:
    """From the lowest byte of any element to the highest."""
    if 0 in shape:
        return range(address, address)
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    below, above = sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches)
    return range(address + below, address + above + element_size)
