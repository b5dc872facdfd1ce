import pytest

from facegrid.databases.table_writing import write_table


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    write_table(file := tmp_path / "table.csv", ["path"], [["old"]])
    with pytest.raises(ZeroDivisionError):
        write_table(file, ["path"], ([1 / number] for number in (1, 0)))
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_bytes() == b"path\nold\n"
