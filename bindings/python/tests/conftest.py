import os
from collections.abc import Iterator
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[4] / "shared"


@pytest.fixture(autouse=True, scope="session")
def own_caches(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    folder = tmp_path_factory.mktemp("caches")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRITON_CACHE_DIR", str(folder / "triton"))
        patch.setenv("CACHEDB", str(folder / "tinygrad.db"))
        yield


@pytest.fixture
def mock_gpu() -> dict[str, str]:
    """The environment in which tinygrad finds its mock GPU, which is in its repository and in no package."""
    if not (checkout := os.environ.get("GPUC_TINYGRAD")):
        pytest.skip("GPUC_TINYGRAD names no folder with the test/ and extra/ of tinygrad's repository")
    return os.environ | {"PYTHONPATH": checkout, "DEV": "MOCKKFD+AMD::gfx1100", "CC": "clang-22"}


@pytest.fixture
def jit_kernels() -> Path:
    if not (folder := SHARED / "jit-kernels").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{folder} is missing")
    return folder
