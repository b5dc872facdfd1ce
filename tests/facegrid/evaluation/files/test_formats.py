import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facegrid.errors import InputError
from facegrid.evaluation.files.matrices import ScoreMatrix
from facegrid.evaluation.files.options import ScoreFileOptions
from facegrid.evaluation.files.reading import read_lists, read_scores
from facegrid.evaluation.files.writing import write_scores
from tests.facegrid.evaluation.people import people

FOUR_COLUMNS = "a a p1 0.9\nb a p1 0.2\na b p2 0.6\nb b p2 0.5\n"
FIELDS = ("genuine_pairs", "impostor_pairs", "verification_rate", "eer", "auc", "failure_to_acquire")


def saved(folder, content, name="scores.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def read_list(path, **options):
    return read_lists(path, path, ScoreFileOptions(**options)).genuine.scores


@pytest.mark.parametrize("layout", ["lists", "2col", "4col", "5col", "bee", "npz"])
@pytest.mark.parametrize("square", [True, False])
def test_exported_scores_read_back_the_same(tmp_path, layout, square):
    columns, vectors = people(12)
    subjects = np.strings.replace(columns["subject"], "0000", "Jo Å, #")
    scores, (rows, targets) = vectors @ vectors.T, [slice(None)] * 2 if square else [slice(15, None), slice(15)]
    scores[20] = scores[:, 20] = np.nan
    paths = columns["path"]
    original = ScoreMatrix(
        scores[rows, targets], paths[rows], paths[targets], subjects[rows], subjects[targets]
    ).pairs()
    files = write_scores(original, tmp_path, layout)
    result, expected = (read_lists(*files) if layout == "lists" else read_scores(files[0])).result(), original.result()
    assert {field: result[field] for field in FIELDS} == {field: expected[field] for field in FIELDS}
    assert original.unordered == square
    if layout in ("5col", "bee", "npz") and not square:
        assert result["rank1"] == expected["rank1"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + FOUR_COLUMNS.replace("\n", "\r\n"),
        "# by hand\n\n" + FOUR_COLUMNS.replace(" ", " \t") + "\n\n",
        "claimed real probe score\n" + FOUR_COLUMNS.replace("0.9", "9E-1"),
        FOUR_COLUMNS.replace(" ", ", "),
        FOUR_COLUMNS.replace(" ", ";"),
        ",,,\n" + FOUR_COLUMNS.replace(" ", ",") + ",,,\n  \n",
        "Score,Probe subject ID,Bio ref subject ID\n0.9,a,a\n0.2,a,b\n0.6,b,a\n0.5,b,b\n",
        "Score of run 3\n\nscore,probe_subject_id,bio_ref_subject_id\n0.9,a,a\n0.2,a,b\n0.6,b,a\n0.5,b,b\n",
        "Our system,,,\n2026,,,\nclaimed,real,probe,score\n" + FOUR_COLUMNS.replace(" ", ","),
        "a m1 a p1 0.9\nb m2 a p1 0.2\na m1 b p2 0.6\nb m2 b p2 0.5",
        "score,probe_key,probe_subject_id,bio_ref_subject_id\n0.9,p1,a,a\n0.2,p1,a,b\n0.6,p 2,b,a\n0.5,p 2,b,b\n",
        FOUR_COLUMNS.encode("utf-16"),
        FOUR_COLUMNS.replace("a", "é").encode("cp1252"),
        FOUR_COLUMNS.replace(".", ","),
        FOUR_COLUMNS.replace("\n", " # checked\n") + "#a a p1 0.0\n",
        "# a row a probe\n0.9 0.2 0.2\n0.5 0.6 0.6\n",
    ],
)
def test_text_as_people_save_it(tmp_path, content):
    result = read_scores(saved(tmp_path, content)).result()
    assert (result["auc"], result["rank1"]) == (0.75, 0.5)


@pytest.mark.parametrize(
    "content",
    [
        "1\n2.5\n",
        "score\r\n1\r\n2.5",
        "1 2.5",
        "a b 1\nc d 2.5",
        "x,1\ny,2.5",
        "1\n2,5",
        "a;1\nb;2,5",
        "a b 1,0\nc d 2,5",
        "score\n1,0\n2,5",
        "1,00\n2,50",
        "Our scores\n\n1\n2.5",
        "score,label\n1,1\n2.5,1",
        "a 1 0\nb 2.5 0",
    ],
)
def test_lists_as_people_save_them(tmp_path, content):
    assert read_list(saved(tmp_path, content)).tolist() == [1, 2.5]
    assert read_list(saved(tmp_path, gzip.compress(content.encode()), "scores.GZ")).tolist() == [1, 2.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,5\n2,25\n", "--decimal-comma or --score-column 2"),
        ("a;1,500\nb;2,250\n", "--decimal-comma or --decimal-point"),
        ("a 57 1\nb 31 1\n", "column 2 or column 3"),
        ("score,label\n0.5,1\n0.1,0", "both genuine and impostor"),
        ("0.1 0.2\n0.3 0.4", "unclear"),
    ],
)
def test_ambiguous_lists_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_list(saved(tmp_path, content))


def test_an_ambiguous_list_is_read_as_stated(tmp_path):
    path = saved(tmp_path, "1,5\n2,25\n")
    assert read_list(path, decimal_comma=True).tolist() == [1.5, 2.25]
    assert read_list(path, score_column="2").tolist() == [5, 25]
    assert read_list(saved(tmp_path, "0,5\n0,25\n")).tolist() == [0.5, 0.25]


def bee(kind, values, sense="S", order="<"):
    magic, (rows, columns) = np.array(0x12345678, f"{order}u4").tobytes(), np.shape(values)
    data = np.array(values, f"{order}f4" if kind == "F" else "u1").tobytes()
    return f"{sense}2\ntargets\nqueries\nM{kind} {rows} {columns} ".encode() + magic + b"\n" + data


def test_a_big_endian_matrix_of_distances(tmp_path):
    saved(tmp_path, bee("B", [[255, 127, 0], [127, 255, 0]]), "scores.mask")
    result = read_scores(saved(tmp_path, bee("F", [[1, 8, 0], [4, 5, 0]], "D", ">"), "scores.mtx")).result()
    assert (result["auc"], result["rank1"]) == (0.75, 0.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no scores"),
        ("0.5\n0.7\n", "--genuine and --impostor"),
        ("a a p 0.5\nb a p high\n", "line 2: 'high' is no number"),
        ("Our system\n1 0.5\n0 0.2\nOur system again\n", "line 4: it has 3"),
        ("a a p 0.5\nb a p\n", "line 2: it has 3 column.*, and the table has 4"),
        ("# Ours\n1 0.5\n\n-1 0.2\n1\n-1 0.1\n", "line 5: it has 1 column.*, and the table has 2"),
        pytest.param("label,score\n" + "1,0.5\n,\n" * 60_000 + "1,0.5,7\n0,0.1\n", "line 120002: it has 3", id="long"),
        ("a,a,p,0.5\nb,a,p,0.1\n,,Total,0.6\n", "names no subject"),
        ("1 0.5\n2 0.7\n", "--genuine-label"),
        ("a b c\nd e 1\n", "does not say which pairs are genuine"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR 1", "is not text"),
        (gzip.compress(FOUR_COLUMNS.encode(), mtime=0)[:-9], "damaged or cut short"),
        ('a,a,p,0.5\nb,a,p,0.1\nb,"a,p,0.1\nb,b,p,0.7\n', "row 3: a quotation mark"),
        ("a;a;p;0,5\nb;a;p;0.1\n", "line 2: '0.1' does not have the decimal comma"),
        (b"PK\3\4 and no more", "not a NumPy .npz file"),
        (bee("F", [[1, 2]]).replace(b"1 2", b"900000 900000"), "claims 900,000 × 900,000"),
        (bee("F", [[1, 2]]), "needs a mask"),
        (bee("B", [[255, 127]]), "is a mask"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as raised:
        read_scores(saved(tmp_path, content))
    assert "scores.txt" in str(raised.value)


@pytest.mark.parametrize(("mebibytes", "message"), [(20, "a line is over the limit"), (70, "100 times its size")])
def test_a_gzipped_file_of_one_endless_line_is_refused(tmp_path, mebibytes, message):
    path = saved(tmp_path, gzip.compress(b"0 " * 2**19) * mebibytes, "scores.gz")
    for read in read_scores, read_list:
        with pytest.raises(InputError, match=message):
            read(path)


def test_subjects_come_from_the_paths_only_where_those_are_plain(tmp_path):
    for name, paths in (
        ("frgc", "a/04001d1.abs a/04001d2.abs a/04002d1.abs"),
        ("other", "may/x.ply may/y.ply june/x.ply"),
    ):
        np.savez(tmp_path / name, scores=np.eye(3), queries=paths.split(), targets=paths.split())
    assert len(read_scores(tmp_path / "frgc.npz").genuine) == 1
    with pytest.raises(InputError, match="--database"):
        read_scores(tmp_path / "other.npz")


def test_a_skipped_mate_does_not_make_an_open_set_probe(tmp_path):
    scores = read_scores(saved(tmp_path, FOUR_COLUMNS.replace("0.5", "nan")))
    assert scores.result()["rank1"] == 0.5
    assert "fnir" not in scores.without_nan().result()


def test_pickles_are_not_loaded(tmp_path):
    np.savez(tmp_path / "scores.npz", scores=np.eye(1), queries=np.array(["a"], object), targets=["a"])
    with pytest.raises(InputError, match="no pickles"):
        read_scores(tmp_path / "scores.npz")


words = st.sampled_from(["a", "b", "1", "-1", "0.5", "nan", "inf", "-inf", "1e300", "#", ",", '"', "score"])


@given(st.integers(1, 6).flatmap(lambda width: st.lists(st.lists(words, min_size=width, max_size=width), max_size=8)))
@settings(max_examples=300, derandomize=True, deadline=None)
def test_any_text_gives_rates_or_an_input_error(tmp_path_factory, lines):
    path = saved(tmp_path_factory.getbasetemp(), "\n".join(map(" ".join, lines)))
    for read in read_scores, lambda path: read_lists(path, path):
        with suppress(InputError):
            assert 0 <= read(path).result()["eer"] <= 1
