from typing import TypedDict, type_check_only

from ._emulator import Launch
from ._errors import Fault

VERSION: str

@type_check_only
class Outcome(TypedDict):
    buffers: list[bytes | None]
    mapped: list[bytes]
    cost: tuple[int, int, float, int, int]
    findings: list[Fault]
    printed: tuple[str, str]

@type_check_only
class Settings(TypedDict):
    processor: str | None
    attributes: str
    emit: str
    verify: bool
    fp_contract: str
    optimize: bool
    dynamic_lds: int
    link: list[tuple[bytes, str]]
    listing: bool

def compile(text: bytes, path: str, settings: Settings) -> tuple[bytes, str | None, str, list[str]]: ...
def analyze(text: bytes, path: str) -> bytes: ...
def describe_processor(processor: str) -> tuple[int, int, int, int]: ...
def random_kernel(seed: int, processor: str) -> tuple[str, list[int], list[int], list[tuple[bytes, bool]]]: ...
def kernel_resources(object: bytes, kernel: str) -> tuple[int, int]: ...
def argument_segment(object: bytes, kernel: str, launch: Launch) -> bytes: ...
def run(object: bytes, kernel: str, launch: Launch) -> Outcome: ...
