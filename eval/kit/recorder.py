"""A pytest plugin that leaves out ignored tests, and records each pass as it happens."""

import os
import re
from typing import Any


def pytest_collection_modifyitems(items: list[Any]) -> None:
    patterns = os.environ["HIDDEN_IGNORE"].splitlines()
    items[:] = [item for item in items if not any(re.search(p, item.nodeid) for p in patterns)]


def pytest_runtest_logreport(report: Any) -> None:
    if report.when == "call" and report.passed:
        with open(os.environ["HIDDEN_PASSED"], "a", encoding="utf-8") as passed:
            passed.write(report.nodeid + "\n")
