"""How the tests find the programs that they need."""

import pytest
from courses import find_tool

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(("name", "code"), [("working-tool", 0), ("inactive-shim", 127)])
def test_a_tool_counts_only_if_it_runs(tmp_path, monkeypatch, name, code):
    tool = tmp_path / name
    tool.write_text(f"#!/bin/sh\nexit {code}\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_tool(name) == (str(tool) if code == 0 else None)
