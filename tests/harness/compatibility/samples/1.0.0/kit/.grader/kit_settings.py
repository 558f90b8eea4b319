"""Makes plain pytest run the tests that `grader check` runs."""

import pytest

LANGUAGE = 'python'
BACKSTOP_SECONDS = 16.0


def pytest_collection_modifyitems(items):
    for item in items:
        if any(LANGUAGE not in marker.args for marker in item.iter_markers("language")):
            item.add_marker(pytest.mark.skip(reason="It is for another language."))
        if item.get_closest_marker("timeout") is None:
            item.add_marker(pytest.mark.timeout(BACKSTOP_SECONDS))
