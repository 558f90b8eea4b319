import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reports.handmade import TYPICAL

from grader.reports import highlighting
from grader.reports.formats.html import write_reports
from grader.reports.highlighting import MAX_HIGHLIGHTED_CHARACTERS, MAX_LINE_LENGTH, highlight

pytestmark = pytest.mark.quick


def test_highlighting_knows_python():
    assert highlight("a.py", 'def f(): return "#"  # 1') == (
        '<span class="k">def</span> <span class="f">f</span>(): <span class="k">return</span> '
        '<span class="s">"#"</span>  <span class="c"># 1</span>',
    )


def test_highlighting_knows_java():
    assert highlight("A.java", "/* a\nb */ int x2 = 3;")[1] == (
        '<span class="c">b */</span> <span class="k">int</span> x2 = <span class="n">3</span>;'
    )


@settings(max_examples=100, deadline=None)
@given(
    st.sampled_from(["a.py", "A.java", "a.txt"]),
    st.lists(st.sampled_from([*"\"'\\\n#<>&;1 ", '"""', "/*", "*/", "def ", "if"])).map("".join),
)
def test_highlighting_changes_no_character_and_closes_each_line(file, source):
    lines = highlight(file, source + "\n")
    bare = [re.sub(r'<span class="\w">([^<]*)</span>', r"\1", str(line)) for line in lines]
    assert "<" not in "".join(bare)
    assert html.unescape("\n".join(bare)) == source


def test_a_file_of_no_language_that_we_grade_has_no_colour():
    assert highlight("a.sql", "SELECT '<'") == ("SELECT '&lt;'",)


def test_a_long_line_is_clipped_and_the_lines_around_it_keep_their_colour():
    _, long, after = highlight("a.py", f'pass\nx = """{"a" * 900}"""\npass')
    assert len(html.unescape(long)) == MAX_LINE_LENGTH and long.endswith(" ...")
    assert after == '<span class="k">pass</span>'


def test_a_file_past_the_size_limit_is_shown_whole_without_colour():
    line = "#" * 99
    count = MAX_HIGHLIGHTED_CHARACTERS // 100
    assert set(highlight("a.py", f"{line}\n" * count)) == {f'<span class="c">{line}</span>'}
    assert highlight("a.py", f"{line}\n" * (count + 1)) == (line,) * (count + 1)


@pytest.mark.parametrize("file", ["slow.py", "Slow.java"])
def test_a_file_that_uses_up_its_time_is_shown_whole_without_colour(monkeypatch, file):
    monkeypatch.setattr(highlighting, "_SECONDS_PER_FILE", -1)
    assert highlight(file, "if (a < 1)\n" * 50) == ("if (a &lt; 1)",) * 50


def test_both_pages_share_one_highlighting_of_each_file(tmp_path):
    highlight.cache_clear()
    write_reports(TYPICAL, tmp_path)
    assert highlight.cache_info().misses == len(TYPICAL.sources)
