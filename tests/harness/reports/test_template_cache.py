import jinja2
import pytest

from grader.reports.template_cache import TemplateCache

pytestmark = pytest.mark.quick


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_CACHE", str(tmp_path))


def render():
    loader = jinja2.DictLoader({"page": "Score: {{ 3 + bonus }}"})
    environment = jinja2.Environment(loader=loader, bytecode_cache=TemplateCache())
    return environment.get_template("page").render(bonus=1)


def test_a_cached_template_is_not_compiled_again(monkeypatch):
    render()
    monkeypatch.delattr(jinja2.Environment, "compile")
    assert render() == "Score: 4"


def test_damage_anywhere_in_an_entry_changes_no_page(tmp_path):
    render()
    [entry] = (tmp_path / "templates").iterdir()
    whole = entry.read_bytes()
    for position in range(0, len(whole), 17):
        flipped = bytearray(whole)
        flipped[position] ^= 1
        for damaged in (flipped, whole[:position]):
            entry.write_bytes(damaged)
            assert render() == "Score: 4"
