import platformdirs
import pytest

from grader.files.storage import cache_folder

pytestmark = pytest.mark.quick


def test_grader_cache_names_the_cache_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRADER_CACHE", "chosen")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "other"))
    assert cache_folder() == tmp_path / "chosen"


def test_by_default_the_cache_lies_among_the_users_other_caches(tmp_path, monkeypatch):
    monkeypatch.delenv("GRADER_CACHE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder().is_relative_to(platformdirs.user_cache_path() / "grader")
