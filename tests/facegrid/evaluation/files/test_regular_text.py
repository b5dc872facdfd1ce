import numpy as np
import pytest

from facegrid.evaluation.files.score_tables import ScoreTable

ROWS = "".join(f"a{row % 7},b{row % 5},{row / 8}\n" for row in range(400))


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize(
    ("last_rows", "encoding", "is_regular"),
    [
        ("\né,b1,nan\r\na1,b1,-inf", "utf-8-sig", True),
        ("é,b1,1\n", "cp1252", False),
        ("é,b1,1\n", "utf-16", False),
        ("#a1,b1,1\n", "utf-8", False),
        ('"a1",b1,1\n', "utf-8", False),
        ("a1,b1,failed\n", "utf-8", False),
        ("query,target,score\n", "utf-8", False),
    ],
)
def test_the_quick_way_gives_the_same_result(tmp_path, monkeypatch, separator, last_rows, encoding, is_regular):
    file = tmp_path / "scores.txt"
    file.write_bytes(f"query,target,score\n{ROWS}{last_rows}".replace(",", separator).encode(encoding))
    table = ScoreTable.open(file)
    assert (table._read_regular([2], [0, 1]) is not None) == is_regular
    quick = table.read([2], [0, 1], decimal_comma=False)
    monkeypatch.setattr(ScoreTable, "_read_regular", lambda *_: None)
    np.testing.assert_equal(quick, table.read([2], [0, 1], decimal_comma=False))
