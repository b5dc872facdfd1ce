import io

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from facegrid.errors import ScanError
from facegrid.scans.read import decode_scan
from tests.facegrid.scans.writers import corners, lines

SQUARE = "0 0 1\n1 0 1\n1 1 1\n0 1 1\n"
POINTS = np.random.default_rng(0).normal(size=(30, 3))


@pytest.mark.parametrize(
    "text",
    [
        "# scan\nCOFF 4 1 0\n" + SQUARE.replace("\n", " 9 9 9 255\n") + "4 0 1 2 3 255 0 0\n",
        "NOFF # normals\n\n4 2\n" + SQUARE.replace("\n", " 0 0 1\n\n") + "# faces\n3 0 1 2 .5 .5 .5\n3 0 2 3# last",
        "\ufeffOFF\r\n4 1 0\r\n" + SQUARE.replace("1", "1,0") + "4 0 1 2 3",
        "OFF4 1 0\n" + SQUARE + "4 0 1 2 3",  # as in ModelNet
        f"OFF\n4 2 5\n{SQUARE}4 0 1 2 3\n2 0 1\n".replace("\n", "\r"),
    ],
)
def test_as_programs_write_it(text):
    scan = decode_scan(text.encode(), "a.off")
    assert scan.points.tolist() == [[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]
    assert scan.triangles.tolist() == [[0, 1, 2], [0, 2, 3]]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.integers(0, 29), min_size=3, max_size=4, unique=True), min_size=1, max_size=40))
def test_it_agrees_with_trimesh(polygons):
    faces = "".join(f"{len(each)} {' '.join(map(str, each))}\n" for each in polygons)
    data = f"OFF\n30 {len(polygons)} 0\n{lines(POINTS, '%r %e %.5f' + chr(10))}{faces}".encode()
    scan, mesh = decode_scan(data, "a.off"), trimesh.load_mesh(io.BytesIO(data), "off", process=False)
    assert corners(scan.points, scan.triangles) == corners(mesh.vertices, mesh.faces)


def test_without_faces_it_is_a_cloud():
    scan = decode_scan(f"OFF\n4 0 0\n{SQUARE}".encode(), "a.off")
    assert scan.points.shape == (4, 3) and scan.triangles is None


@pytest.mark.parametrize(
    ("counts", "rest", "cause"),
    [
        ("5 0", "", "cut short: 4 vertices of 5"),
        ("5 0", "1 2\n3", "line 6 is '1 2', not a vertex"),
        ("4 2", "3 0 1 2\n", "cut short: 1 faces of 2"),
        ("4 1", "3 0 1\n2\n", "line 6 is '3 0 1', not a face"),
        ("4 1", "3 0 1 -1\n", "not a face"),
        ("4 1", "2000000000 0 1 2", "not a face"),
        ("4 1", "3 0 1 4\n", "not among its 4 vertices"),
    ],
)
def test_damage_is_refused(counts, rest, cause):
    with pytest.raises(ScanError, match=cause):
        decode_scan(f"OFF {counts}\n{SQUARE}{rest}".encode(), "a.off")
