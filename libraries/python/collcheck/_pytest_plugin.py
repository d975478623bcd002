"""Makes collcheck's report the text of a failed test, and keeps the results with pytest's temporary files."""

from collections.abc import Generator
from typing import Any

import pytest

from . import _api
from ._results import CheckFailed, Error


@pytest.fixture(autouse=True)
def _collcheck_results(tmp_path_factory: pytest.TempPathFactory) -> Generator[None, None, None]:
    before, _api.new_folder = _api.new_folder, lambda: str(tmp_path_factory.mktemp("collcheck"))
    yield
    _api.new_folder = before


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: "pytest.CallInfo[None]") -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed and call.excinfo and isinstance(call.excinfo.value, (CheckFailed, Error)):
        report.longrepr = str(call.excinfo.value)
