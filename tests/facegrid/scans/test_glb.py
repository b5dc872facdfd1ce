import io

import numpy as np
import pytest
import trimesh

from facegrid.errors import ScanError
from facegrid.scans.read import decode_scan
from tests.facegrid.scans.writers import as_mesh, bump, corners, exported, glb

POINTS = np.random.default_rng(0).normal(size=(6, 3)).astype("<f4")
BUFFER = np.hstack([-POINTS, POINTS]).tobytes() + np.array([5, 4, 3, 2, 1, 0], "<u2").tobytes()


def scene(primitive=(), position=(), **changes):
    """Six points between their normals, and 16-bit indices."""
    points = {"bufferView": 0, "byteOffset": 12, "componentType": 5126, "count": 6, "type": "VEC3", **dict(position)}
    contents = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, **dict(primitive)}]}],
        "accessors": [points, {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"}],
        "bufferViews": [
            {"buffer": 0, "byteLength": 144, "byteStride": 24},
            {"buffer": 0, "byteOffset": 144, "byteLength": 12},
        ],
        "buffers": [{"byteLength": len(BUFFER)}],
    }
    return glb(contents | changes, BUFFER)


TURNED = {"translation": [1, 2, 3], "rotation": [0.1, 0.7, -0.5, 0.5], "scale": [1, 2, 3]}
SHIFTED = {"matrix": [1, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 4, 5, 6, 1]}


@pytest.mark.parametrize("primitive", [{}, {"indices": 1}, {"mode": 5}, {"mode": 5, "indices": 1}])
@pytest.mark.parametrize(
    "nodes",
    [[{"mesh": 0}], [{"children": [1, 2], **TURNED}, {"mesh": 0, **SHIFTED}, {"mesh": 0}, {"mesh": 0, **SHIFTED}]],
)
def test_it_agrees_with_trimesh(primitive, nodes):
    data = scene(primitive, nodes=nodes)
    scan, mesh = decode_scan(data, "a.glb"), trimesh.load_mesh(io.BytesIO(data), "glb", process=False)
    np.testing.assert_allclose(corners(scan.points, scan.triangles), corners(mesh.vertices, mesh.faces), atol=1e-5)


def test_fans_and_points():
    assert decode_scan(scene({"mode": 6}), "a.glb").triangles.tolist() == [[0, i, i + 1] for i in range(1, 5)]
    cloud = decode_scan(scene({"mode": 0}), "a.glb")
    assert cloud.triangles is None and cloud.points.tolist() == POINTS.tolist()
    np.testing.assert_array_equal(decode_scan(exported(POINTS, None, "glb"), "a.glb").points, POINTS)


def test_parts_are_placed_and_joined():
    points, triangles = as_mesh(bump())
    outer, inner = trimesh.transformations.rotation_matrix(1, [1, 2, 3]), np.diag([2.0, 2, 2, 1])
    parts = trimesh.Scene()
    parts.graph.update("group", matrix=outer)
    for half in np.array_split(triangles, 2):
        parts.add_geometry(trimesh.Trimesh(points, half, process=False), parent_node_name="group", transform=inner)
    scan = decode_scan(parts.export(file_type="glb"), "a.glb")
    assert len(scan.points) == len(points) and len(scan.triangles) == len(triangles)
    np.testing.assert_allclose(scan.points, 2 * points @ outer[:3, :3].T, atol=1e-3)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "compressed"),
        ({"buffers": [{"uri": "points.bin"}]}, "another file"),
        ({"position": {"count": 10**11}}, "limit"),
        ({"position": {"count": 7}}, "past its buffer"),
        ({"position": {"byteOffset": -12}}, "past its buffer"),
        ({"nodes": [{"children": [0]}]}, "10,000 parts"),
        ({"primitive": {"mode": 1}}, "no measured points"),
    ],
)
def test_one_that_cannot_be_read_says_why(changes, cause):
    with pytest.raises(ScanError, match=cause):
        decode_scan(scene(**changes), "a.glb")
