"""The Point Cloud Library's .pcd files: text, binary or compressed. pypcd4 reads their headers and unpacks them."""

import re
import struct
from contextlib import suppress
from io import BufferedReader, BytesIO

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from pypcd4 import Encoding, MetaData, PointCloud  # type: ignore[attr-defined]

from facegrid.arrays import Array, Points
from facegrid.errors import ScanError
from facegrid.scans.building import check_some_measured, grid_scan, surface_scan
from facegrid.scans.damage import reporting_damage
from facegrid.scans.limits import check_counts, check_unpacked_size
from facegrid.scans.options import ScanOptions
from facegrid.scans.scan import Scan
from facegrid.scans.text import as_text, bad_line, column_axes, read_rows, with_decimal_points

_LAST_HEADER_LINE = re.compile(rb"^[ \t]*DATA[ \t]+\w+[ \t]*\r?\n", re.M)
_LONGEST_HEADER = 2**16
_MOST_VALUES = 2000  # for each point, with its colour, normal and descriptors
_COMPRESSED_SIZES = struct.Struct("<II")  # the bytes before and after unpacking


def decode_pcd(data: bytes, options: ScanOptions) -> Scan:
    """Read a .pcd file's bytes as a grid if it has several rows and columns, and otherwise as a cloud."""
    start = _header_size(data)
    with reporting_damage("a PCD file"):
        header = _read_header(data[:start])
        if header.data == Encoding.ASCII:
            points = _text_points(data, start, header)
        else:
            records = _binary_records(data, start, header)
            points = structured_to_unstructured(records[["x", "y", "z"]])
    if min(header.height, header.width) > 1 and header.height * header.width == len(points):
        return grid_scan(points.reshape(header.height, header.width, 3))
    return surface_scan(points)


def read_records(data: bytes) -> Array:
    """Return all the fields of a .pcd file's bytes, which `decode_pcd` has accepted, as one record for each point."""
    start = _header_size(data)
    header = _read_header(data[:start])
    if header.data != Encoding.ASCII:
        return _binary_records(data, start, header)
    text, types = with_decimal_points(data[start:]), dict(header.build_dtype().descr)  # type: ignore[arg-type]
    with suppress(ValueError):  # some programs write a packed colour as a whole number, although its type is float
        whole = {name: "<u4" if name in ("rgb", "rgba") else kind for name, kind in types.items()}
        return np.loadtxt(BytesIO(text), list(whole.items()), ndmin=1)
    return np.loadtxt(BytesIO(text), list(types.items()), ndmin=1)


def _header_size(data: bytes) -> int:
    last_line = _LAST_HEADER_LINE.search(data, 0, _LONGEST_HEADER)
    if not last_line:
        raise ScanError("it has no PCD header, which ends with a line such as 'DATA binary'")
    return last_line.end()


def _read_header(text: bytes) -> MetaData:
    lines = [line.strip() for line in text.decode("utf-8-sig", errors="replace").splitlines()]
    stated = {line.split()[0]: line for line in lines if line}
    # Versions before 0.7 differ only in the lines that they may leave out.
    stated.pop("VERSION", None)
    stated.pop("VIEWPOINT", None)  # the sensor's pose, which does not move the points
    stated.setdefault("COUNT", "COUNT" + " 1" * len(stated["FIELDS"].split()[1:]))
    stated.setdefault("WIDTH", "WIDTH 0")
    header = MetaData.parse_header(list(stated.values()))
    check_counts(header.points)
    check_some_measured(header.points > 0)
    if sum(header.count) > _MOST_VALUES:
        raise ScanError(f"it declares more than the limit of {_MOST_VALUES:,} values for each point")
    if not set("xyz") <= set(header.fields):
        raise ScanError("its header lists no fields x, y and z")
    return header


def _text_points(data: bytes, start: int, header: MetaData) -> Points:
    """pypcd4 takes only single spaces between the numbers, so the reader of point lists does this."""
    columns = [field for field, count in zip(header.fields, header.count, strict=True) for _ in range(count)]
    text = as_text(with_decimal_points(data))
    start -= len(data) - len(text)
    points = np.empty((header.points, 3))
    at, count, is_valid = read_rows(text, start, column_axes(columns), points)
    if not is_valid:
        raise bad_line(as_text(data), int(at), "a point of three numbers")
    if count < header.points:
        raise ScanError(f"it is cut short: it holds {count:,} points of {header.points:,}")
    if at < len(text):
        raise ScanError(f"it holds more than the {header.points:,} points that its header declares")
    return points


def _binary_records(data: bytes, start: int, header: MetaData) -> Array:
    body = memoryview(data)[start:]
    size = header.points * header.build_dtype().itemsize
    check_unpacked_size(size)
    stored = size
    if header.data != Encoding.BINARY:
        compressed, unpacked = _COMPRESSED_SIZES.unpack_from(body)
        if unpacked != size:
            raise ScanError(f"it is damaged: its {header.points:,} points need {size:,} bytes, not {unpacked:,}")
        stored = _COMPRESSED_SIZES.size + compressed
    if len(body) < stored:
        raise ScanError(f"it is cut short: its points have {len(body):,} bytes of {stored:,}")
    if header.data == Encoding.BINARY:
        return np.frombuffer(body, header.build_dtype(), header.points)  # pypcd4 would copy it twice
    return PointCloud.from_fileobj(BufferedReader(BytesIO(header.compose_header().encode() + body))).pc_data
