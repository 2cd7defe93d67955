import os

import pytest
from harness import Mount, Warehouse


@pytest.fixture
def warehouse(tmp_path):
    return Warehouse(tmp_path / "warehouse")


@pytest.fixture
def mount(warehouse, tmp_path):
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("/dev/fuse is not available")
    mounted = Mount(warehouse, tmp_path / "wh")
    mounted.mount()
    yield mounted
    mounted.unmount()
