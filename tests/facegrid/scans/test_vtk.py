import numpy as np
import pytest

from facegrid.errors import ScanError
from facegrid.scans.read import decode_scan
from facegrid.scans.vtk_triangles import read_triangles
from tests.facegrid.scans.writers import as_cloud, bump, vtk

POINTS = as_cloud(bump())[:6]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("version", [3, 5])
@pytest.mark.parametrize(
    ("section", "cells", "expected"),
    [
        ("POLYGONS", [[0, 1, 2], [2, 3, 4, 5]], [[0, 1, 2], [2, 3, 4], [2, 4, 5]]),
        ("POLYGONS", [[0, 1, 2, 3, 4]], [[0, 1, 2], [0, 2, 3], [0, 3, 4]]),
        ("TRIANGLE_STRIPS", [[0, 1, 2, 3], [3, 4, 5]], [[0, 1, 2], [2, 1, 3], [3, 4, 5]]),
        ("VERTICES", [[0], [1, 2, 3]], None),
        ("LINES", [[0, 1, 2]], None),
    ],
)
def test_each_kind_of_cell(binary, version, section, cells, expected):
    colours = b"POINT_DATA 6\nSCALARS grey float\nLOOKUP_TABLE default\n" + (bytes(24) if binary else b"0 " * 6)
    scan = decode_scan(vtk(POINTS, cells, section, binary, version) + colours, "a.vtk")
    np.testing.assert_array_equal(scan.points, POINTS)
    assert (None if scan.triangles is None else scan.triangles.tolist()) == expected


@pytest.mark.parametrize("binary", [False, True])
def test_without_cells_it_is_a_cloud(binary):
    cloud = as_cloud(bump())
    np.testing.assert_array_equal(decode_scan(vtk(cloud, [], binary=binary), "a.vtk").points, cloud)


def test_an_unstructured_grid_of_triangles():
    data = vtk(POINTS, [[0, 1, 2], [3, 4, 5]], "CELLS").replace(b"POLYDATA", b"UNSTRUCTURED_GRID")
    assert decode_scan(data + b"CELL_TYPES 2\n5\n5\n", "a.vtk").triangles.tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"# vtk DataFile Version 3.0\n\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 400 400 400\n", "not a surface"),
        (vtk(POINTS, [[0, 1, 6]]), "not among its 6"),
        (vtk(POINTS, [[0, 1, 2]]) + b"\n" * 10**6, "more than its header declares"),
        (vtk(POINTS, [[0, 1, 2]]).replace(b"POLYGONS 1 4", b"POLYGONS 1 400000000"), "limit"),
    ],
    ids=range(4),
)
def test_refusals(data, cause):
    with pytest.raises(ScanError, match=cause):
        decode_scan(data, "a.vtk")


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("version", [3, 5])
@pytest.mark.parametrize(
    ("cells", "is_quick"),
    [([[0, 1, 2], [1, 1, 2], [3, 4, 5]], True), ([], True), ([[0, 1], [2, 3, 4, 5], [0, 1, 2]], False)],
)
def test_the_quick_reader_agrees_with_polyxios(monkeypatch, binary, version, cells, is_quick):
    metadata = b"METADATA\nINFORMATION 0\n\nPOLYGONS"
    data = vtk(POINTS, cells, binary=binary, version=version).replace(b"POLYGONS", metadata)
    assert (read_triangles(data, is_binary=binary) is not None) == is_quick
    quick = decode_scan(data, "a.vtk")
    monkeypatch.setattr("facegrid.scans.vtk.read_triangles", lambda *_, **__: None)
    general = decode_scan(data, "a.vtk")
    np.testing.assert_array_equal(quick.points, general.points, strict=True)
    np.testing.assert_array_equal(quick.triangles, general.triangles, strict=True)
