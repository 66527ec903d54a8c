from pathlib import Path

import pytest
from hypothesis import settings

from pomoscope.offline import silence_libraries

silence_libraries()
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real photos beside the checkout; tests that need it skip without it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real photos in ../shared are absent")
    return folder
