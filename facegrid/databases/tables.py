"""Tables as people save them: CSV with any separator, TSV or xlsx. Every cell stays text, so 007 stays 007."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from pathlib import Path

from facegrid.errors import InputError

MAX_TABLE_BYTES = 256 * 2**20
MAX_CELL_CHARACTERS = 2000
_TITLE_ROWS = 100  # how far down the header is looked for
_SYNONYMS = {
    "path": ("file", "filename", "file_name", "filepath", "file_path", "scan_path", "scan_file", "scan"),
    "subject": ("subject_id", "subjectid", "person", "person_id", "identity", "participant", "participant_id"),
}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.I)
_MARKED_AS_TEXT = re.compile(r"""'('*[-+=@].*|0\d+)|="([^"]*)\"""", re.S)
_BLANK = "\0 \t\r\n\xa0\u200b\u2009\u202f\u3000\ufeff\x1a"


@dataclass
class Table:
    """Columns of text under lower-case names, one of them `path`, and each entry's row as a spreadsheet counts it."""

    name: str
    columns: dict[str, list[str]]
    rows: Sequence[int] = ()  # none for the files of a folder

    def __len__(self) -> int:
        return len(self.columns["path"])

    def place(self, entry: int) -> str:
        return f"row {self.rows[entry]}" if self.rows else self.columns["path"][entry]


def read_table_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: it is over the limit of {MAX_TABLE_BYTES >> 20} MiB for a list; split it")
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_table(path: Path) -> Table:
    return decode_table(read_table_bytes(path), str(path))


def decode_table(data: bytes, name: str) -> Table:
    if not data:
        raise InputError(f"{name} is empty; a manifest begins with the header row 'path,subject'")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name}: it is an old Excel file, or one with a password; save it as .xlsx or CSV")
    if data.startswith(b"PK\3\4"):
        from facegrid.databases.workbooks import read_sheets

        sheets = {title: rows for title, rows in read_sheets(data, name).items() if _header_row(rows) is not None}
        if len(sheets) > 1:
            raise InputError(f"{name}: several sheets list scans ({', '.join(sheets)}); keep one, or save it as CSV")
        return _table(name, next(iter(sheets.values()), []))
    return _table(name, _text_rows(data, name))


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", _cleaned(cell).lstrip("# ").lower())


def _text_rows(data: bytes, name: str) -> list[list[str]]:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""

    def header_width(separator: str) -> int:
        rows = list(islice(csv.reader(text[: 2**16].splitlines(), delimiter=separator), _TITLE_ROWS))
        header = _header_row(rows)
        return 0 if header is None else len(rows[header])

    reader = csv.reader(StringIO(text, newline=""), delimiter=max(",;\t|", key=header_width), skipinitialspace=True)
    try:
        rows = list(reader)
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}; is a quotation mark left open?") from error
    if rows and rows[-1] and "\n" in rows[-1][-1].strip() and not text.rstrip().endswith('"'):
        raise InputError(f"{name}, row {len(rows)}: a quotation mark is left open")
    return rows


def _header_row(rows: list[list[str]]) -> int | None:
    """The first that names the paths. A title's lone "File", or "Scan: ..." beside it, gives way to a fuller row."""
    found = []
    for number, row in enumerate(rows[:_TITLE_ROWS]):
        names = {column_name(cell) for cell in row} - {""}
        if "path" in names or names.intersection(_SYNONYMS["path"]):
            found.append((-len(names), number))
    return min(found)[1] if found else None


def _table(name: str, rows: list[list[str]]) -> Table:
    top = _header_row(rows)
    if top is None:
        raise InputError(f"{name}: no header row with a `path` column was found; a manifest begins 'path,subject'")
    header = [column_name(cell) for cell in rows[top]]
    for usual, others in _SYNONYMS.items():
        if other := usual not in header and next((other for other in others if other in header), None):
            header[header.index(other)] = usual
    if repeated := [column for column, count in Counter(header).items() if column and count > 1]:
        raise InputError(f"{name}, row {top + 1}: two columns are named `{repeated[0]}`; rename one")
    numbers, entries, width = [], [], len(header)
    for number, row in enumerate(rows[top + 1 :], top + 2):
        cells = [_cleaned(cell) for cell in row]
        if not any(cells) or row == rows[top] or (cells[0].startswith("# ") and not any(cells[1:])):
            continue
        if any(cells[width:]):
            raise InputError(
                f"{name}, row {number}: it has more cells than the header's {width}; "
                "put quotation marks around a cell that holds the separator"
            )
        if max(map(len, cells)) > MAX_CELL_CHARACTERS:
            raise InputError(f"{name}, row {number}: a cell is over the limit of {MAX_CELL_CHARACTERS} characters")
        if any("\n" in cell for column, cell in zip(header, cells, strict=False) if column in _SYNONYMS):
            raise InputError(f"{name}, row {number}: a quotation mark is left open")
        numbers.append(number)
        entries.append(cells + [""] * (width - len(cells)))
    return Table(name, {column: [entry[i] for entry in entries] for i, column in enumerate(header) if column}, numbers)


def _cleaned(cell: str) -> str:
    text = cell.strip(_BLANK)
    marked = text[:1] in "'=" and _MARKED_AS_TEXT.fullmatch(text)
    return marked[1] or marked[2] if marked else text
