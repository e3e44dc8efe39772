"""Two devices with memory of their own, and the shared kernels."""
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

# PoCL would otherwise have too few cores to divide, and compile for every work-group size.
os.environ.setdefault("POCL_MAX_PTHREAD_COUNT", "4")
os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
os.environ.setdefault("CLWEAVE_CACHE", "")
os.environ["CLWEAVE_DEVICES"] = os.environ.get("CLWEAVE_TEST_DEVICES", "cpu/2")
os.environ["CLWEAVE_ZERO_COPY"] = "0"

import clweave as cw  # noqa: E402

KERNELS = Path(__file__).with_name("kernels.cl")


@pytest.fixture(scope="session")
def k():
    return cw.program(file=KERNELS)


@pytest.fixture(autouse=True)
def nothing_fails_unnoticed():
    yield
    cw.wait()


@pytest.fixture
def moved():
    """Gives a function for the growth of a statistic in this test, by device."""
    before = [device.stats() for device in cw.devices()]
    return lambda name: [getattr(device.stats(), name) - getattr(earlier, name)
                         for device, earlier in zip(cw.devices(), before)]


@pytest.fixture
def script():
    """Gives a function that runs a program in a process of its own, with `k` built."""
    def run(body, prelude=f"k = cw.program(file={str(KERNELS)!r})", **environment):
        text = f"import numpy as np, clweave as cw\n{prelude}\n{textwrap.dedent(body)}"
        return subprocess.run([sys.executable, "-c", text], capture_output=True, text=True,
                              timeout=120, env=os.environ | environment)
    return run
