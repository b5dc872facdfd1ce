import os
import shutil
import signal
from pathlib import Path

import pytest

pytest_plugins = ["tests.cluster.fixtures"]

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the programs that tests stop with it.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FACEGRID_TEST_ALL") == "1":
        report.outcome = "failed"
        report.longrepr = f"FACEGRID_TEST_ALL=1 allows no skip. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("../shared, with the real scans, score files and facebench, is absent")
    return SHARED


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
