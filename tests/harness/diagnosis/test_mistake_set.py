"""The labelled mistakes still fit the solutions that they edit."""

import pytest
from mistake_set import Edit, Mistake, read_mistakes

pytestmark = pytest.mark.quick


def test_every_mistake_can_be_written_and_has_its_lines(tmp_path):
    for mistake in read_mistakes():
        faults = mistake.write(tmp_path / mistake.id)
        assert [bool(fault.lines) for fault in faults] in ([True], [True, True]), mistake.id


def test_a_line_is_counted_after_both_edits(tmp_path):
    edits = (
        Edit("rainfall.py", "return best", "return count", "longest_dry_spell", "", ()),
        Edit("rainfall.py", "    days = []\n", "    days = []\n    days = 0\n", "read_log", "", ()),
    )
    mistake = Mistake("two", "rainfall", "tests/harness/diagnosis/samples/rainfall/loops", edits)
    faults = mistake.write(tmp_path)
    lines = (tmp_path / "rainfall.py").read_text(encoding="utf-8").splitlines()
    quoted = [[lines[number - 1].strip() for number in fault.lines] for fault in faults]
    assert quoted == [["return count"], ["days = 0"]]
