import pytest

from facegrid.report.earlier_files import keeping_earlier


@pytest.fixture
def files(tmp_path):
    (tmp_path / "tables").mkdir()
    paths = [tmp_path / "tables/a.csv", tmp_path / "page.html"]
    for path in paths:
        path.write_text("old")
    return paths


def test_files_are_moved_aside_together_if_one_changes(tmp_path, files, capsys):
    with keeping_earlier(tmp_path, files):
        files[0].write_text("new")
    assert [(tmp_path / "earlier/1" / name).read_text() for name in ("tables/a.csv", "page.html")] == ["old", "old"]
    assert (files[0].read_text(), files[1].exists()) == ("new", False)
    assert "They are now in" in capsys.readouterr().err


def test_the_same_content_or_an_error_leaves_the_folder_as_it_was(tmp_path, files):
    with keeping_earlier(tmp_path, files):
        files[0].write_text("old")
    with pytest.raises(ZeroDivisionError), keeping_earlier(tmp_path, files):
        files[0].write_text("half") / 0
    assert [path.read_text() for path in files] == ["old", "old"]
    assert not (tmp_path / "earlier").exists()
