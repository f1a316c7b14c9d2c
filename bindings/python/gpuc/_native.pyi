from typing import TypedDict, type_check_only

VERSION: str

@type_check_only
class Launch(TypedDict):
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: list[bytes | tuple[bytes] | int]
    dynamic_lds: int
    seed: int
    step_limit: int | None

@type_check_only
class Settings(TypedDict):
    processor: str | None
    attributes: str
    emit: str
    verify: bool
    fp_contract: str
    dynamic_lds: int
    link: list[tuple[bytes, str]]

def compile(text: bytes, path: str, settings: Settings) -> tuple[bytes, str, list[str]]: ...
def analyze(text: bytes, path: str) -> bytes: ...
def run(object: bytes, kernel: str, launch: Launch) -> tuple[list[bytes | None], tuple[int, int, float, int]]: ...
