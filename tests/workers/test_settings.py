import pytest

from facegrid.errors import InputError
from workers.settings import Settings


@pytest.mark.parametrize(
    ("variable", "flag", "expected"),
    [("", None, False), ("1", None, True), (" True ", None, True), ("no", None, False), ("1", False, False)],
)
def test_in_place_comes_from_the_flag_and_then_from_the_variable(monkeypatch, tmp_path, variable, flag, expected):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACEGRID_IN_PLACE", variable)
    assert Settings.load("store", "", flag).in_place is expected


def test_a_folder_is_no_value_for_in_place(monkeypatch):
    monkeypatch.setenv("FACEGRID_IN_PLACE", "/data")
    with pytest.raises(InputError, match="must be 1 or 0"):
        Settings.load("store", "")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_settings_file_in_another_encoding_is_named(monkeypatch, tmp_path, encoding):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("FACEGRID_STORE=café", encoding)
    with pytest.raises(InputError, match=r"\.env is not UTF-8"):
        Settings.load()
