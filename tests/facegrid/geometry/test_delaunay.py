import numpy as np
import pytest
from scipy.spatial import Delaunay

from facegrid.geometry.delaunay import delaunay


def doubled_areas(points, triangles):
    a, b, c = points[triangles.T]
    return np.linalg.det(np.stack([b - a, c - a], axis=1))


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_qhull_but_for_slivers_on_the_hull(seed):
    inner = np.random.default_rng(seed).integers(0, 2**14, (2000, 2))
    points = np.vstack([inner, [[0, 0], [2**14, 2**14]]]).astype(float)  # already on the lattice
    ours, theirs = ({tuple(sorted(each)) for each in all_} for all_ in (delaunay(points), Delaunay(points).simplices))
    assert ours <= theirs
    assert np.abs(points[np.array(list(theirs - ours))] / 2**14 - 0.5).max(axis=2).min() > 0.47


@pytest.mark.parametrize("copies", [1, 3])
def test_a_grid_is_tiled_though_its_points_share_lines_and_circles(copies):
    points = np.tile(np.indices((33, 20)).reshape(2, -1).T.astype(np.float32), (copies, 1))
    np.testing.assert_allclose(doubled_areas(points, delaunay(points)), np.ones(2 * 32 * 19))


@pytest.mark.parametrize("points", [np.empty((0, 2)), np.eye(2), np.ones((9, 2)), np.arange(18.0).reshape(9, 2)])
def test_points_that_span_no_area_have_no_triangles(points):
    assert delaunay(points).shape == (0, 3)
