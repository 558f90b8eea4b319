"""Lets plain pytest run these suites, whatever its settings."""

import sys
from pathlib import Path

# With `--import-mode=importlib`, pytest would not find the modules beside the tests.
sys.path.append(str(Path(__file__).parent))


def pytest_configure(config):
    config.addinivalue_line("markers", "weight(n): a test function's part of its suite's points")
    config.addinivalue_line("markers", "hint(text): advice shown when the test fails")
    config.addinivalue_line("markers", "language(name): the test applies to this language only")
