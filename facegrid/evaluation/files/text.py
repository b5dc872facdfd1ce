"""Score files in text: plain lists, bob's columns and CSV, and a row of scores a probe."""

import csv
import gzip
import re
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress, count, filterfalse, islice, pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple, TextIO

import numpy as np

from facegrid.arrays import Array
from facegrid.errors import InputError
from facegrid.evaluation.pairs import Pairs
from facegrid.evaluation.score_list import Scans, ScoreList

TextFormat = Literal["2col", "4col", "5col", "csv", "rows"]

_MAX_LINE = 1 << 24
_TOP_LINES = 10  # how far down a heading is looked for
_NO_NUMBER = re.compile(r"could not convert string (.*) to \w+ at row")
_OTHER_WIDTH = re.compile(r"changed from \d+ to (\d+) at row|at row \d+ with (\d+) columns")
_DECIMAL_COMMA = re.compile(r"(.*[\s;])?[-+]?\d+,\d+(e[-+]?\d+)?", re.I)
# The columns of: the target's subject, the target, the query's subject, the query, the score.
_COLUMNS = {"4col": (0, 0, 1, 2, 3), "5col": (0, 1, 2, 3, 4)}
_CSV_HEADINGS = (
    ("bio_ref_subject_id", "bio_ref_reference_id"),
    ("bio_ref_template_id", "bio_ref_key", "bio_ref_reference_id", "bio_ref_subject_id"),
    ("probe_subject_id", "probe_reference_id"),
    ("probe_template_id", "probe_key", "probe_reference_id", "probe_subject_id"),
    ("score",),
)


def _is_number(text: str, kind: Callable[[str], Any] = float) -> bool:
    try:
        kind(text)
    except ValueError:
        return False
    return True


def _is_fraction(text: str) -> bool:
    return _is_number(text) and not float(text).is_integer()


def _delimiter(line: str) -> str | None:
    """None for white space, where names may hold a comma or a semicolon."""
    mark, words = max(",;", key=line.count), line.split()
    return None if mark not in line or (len(words) > 1 and _is_number(words[-1]) and f"{mark} " not in line) else mark


def _is_blank(line: str) -> bool:
    return not line.strip(" \t\r\n,;")  # a spreadsheet saves an empty row as its separators


class _Line(NamedTuple):
    number: int
    delimiter: str | None
    fields: list[str]

    def as_heading(self) -> list[str]:
        return [] if any(map(_is_number, self.fields)) else [field.lower().replace(" ", "_") for field in self.fields]


def _lines(file: TextIO) -> Iterator[_Line]:
    for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE), "")):
        if not _is_blank(line) and not line.lstrip().startswith("#"):
            mark = _delimiter(line)
            fields = [field.strip() for field in next(csv.reader([line], delimiter=mark))] if mark else line.split()
            yield _Line(number, mark, fields)


def _title_length(lines: list[_Line]) -> int:
    """A title is known by the heading below it, which names the score. Anything else might be a pair that failed."""
    for place, (line, below) in enumerate(pairwise(lines)):
        if any(map(_is_fraction, line.fields)):
            break
        if "score" in line.as_heading() and (line.delimiter, len(line.fields)) == (below.delimiter, len(below.fields)):
            return place
    return 0


@dataclass(frozen=True)
class _Table:
    """A text file, as its first line shows it. `start` is the number of lines before its data."""

    path: Path
    delimiter: str | None
    heading: list[str]
    first: list[str]
    start: int

    @staticmethod
    @contextmanager
    def _opened(path: Path) -> Iterator[TextIO]:
        try:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
                yield file
        except InputError:
            raise
        except UnicodeDecodeError:
            raise InputError(f"{path} is not text in UTF-8, nor a BEE matrix or an .npz file.") from None
        except (ValueError, EOFError, gzip.BadGzipFile, zlib.error, csv.Error) as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def peek(cls, path: Path) -> "_Table":
        with cls._opened(path) as file:
            lines = list(islice(_lines(file), _TOP_LINES))
        del lines[: _title_length(lines)]
        heading = lines[0].as_heading() if lines else []
        if not (data := lines[bool(heading) :]):
            raise InputError(f"{path} holds no scores.")
        return cls(path, data[0].delimiter, heading, data[0].fields, data[0].number)

    def load(self, **options: Any) -> Array:
        with self._opened(self.path) as file, warnings.catch_warnings(action="ignore"):
            for _ in range(self.start):
                file.readline()
            numbers = count(self.start + 1)  # NumPy's rows are not the file's lines
            counted = compress(file, numbers)
            lines, quote = (filterfalse(_is_blank, counted), '"') if self.delimiter else (counted, None)
            try:
                return np.asarray(np.loadtxt(lines, delimiter=self.delimiter, quotechar=quote, ndmin=2, **options))
            except ValueError as error:
                if found := _NO_NUMBER.match(str(error)):
                    cause = f"{found[1]} is no number. Write nan for a failed score, and put # before a title."
                elif found := _OTHER_WIDTH.search(str(error)):
                    cause = f"it has {found[1] or found[2]} column(s), and line {self.start + 1} has {len(self.first)}."
                else:
                    raise
                raise InputError(f"{self.path}, line {next(numbers) - 1}: {cause}") from None


def read_list(path: Path) -> Array:
    """One kind of scores: an .npy array, or text with a score at the end of each line or with all on one line."""
    if path.suffix.lower() == ".npy":
        try:
            return np.asarray(np.load(path).astype(np.float64, casting="safe", copy=False))
        except (ValueError, TypeError, EOFError) as error:
            raise InputError(f"{path} is no array of numbers: {error}") from None
    table = _Table.peek(path)
    if table.delimiter == "," and len(table.first) == 2 and _DECIMAL_COMMA.fullmatch(",".join(table.first)):
        raise InputError(
            f"{path}: {','.join(table.first)} may have a decimal comma. Write scores with a point, one a line."
        )
    if len(table.first) == 1 or not _is_fraction(table.first[0]):
        scores = table.load(usecols=-1 if len(table.first) > 1 else None)
        if len(scores) > 1 or not all(map(_is_number, table.first)):
            return scores.ravel()
    if len(scores := table.load()) > 1:
        raise InputError(
            f"{path} has {scores.shape[1]} numbers a line, and which is the score is unclear. Give one a line."
        )
    return scores.ravel()


def read_text(path: Path, layout: TextFormat | None = None) -> ScoreList:
    """Without a `layout`, the first line decides."""
    table = _Table.peek(path)
    layout = layout or _guess(table)
    if layout == "rows":
        return _rows(table.load())
    if layout == "csv":
        return _columns(table, _csv_columns(table))
    if len(table.first) != int(layout[0]):
        raise InputError(f"{path} has {len(table.first)} columns, and the format {layout} has {layout[0]}.")
    if layout != "2col":
        return _columns(table, _COLUMNS[layout])
    labels, scores = table.load().T
    if not np.isin(labels, (1, 0, -1)).all() or (np.any(labels == 0) and np.any(labels == -1)):
        raise InputError(
            f"{path}: of two columns, the first must be 1 for a genuine pair and -1 or 0 for an impostor pair."
        )
    return ScoreList.anonymous(scores[labels == 1], scores[labels != 1])


def _guess(table: _Table) -> TextFormat:
    width = len(table.first)
    if any(name in table.heading for name in _CSV_HEADINGS[0]):
        return "csv"
    if width == 1:
        raise InputError(f"{table.path} is a plain list of scores. Give two such files, as --genuine and --impostor.")
    if all(map(_is_number, table.first)) and (width > 5 or _is_fraction(table.first[0])) and width > 2:
        return "rows"
    layouts: dict[int, TextFormat] = {2: "2col", 4: "4col", 5: "5col"}
    if width not in layouts:
        raise InputError(
            f"{table.path} has {width} columns, which is no known layout. `facegrid metrics --help` lists them."
        )
    return layouts[width]


def _csv_columns(table: _Table) -> tuple[int, ...]:
    found = [[table.heading.index(name) for name in names if name in table.heading] for names in _CSV_HEADINGS]
    if missing := [names[0] for names, places in zip(_CSV_HEADINGS, found, strict=True) if not places]:
        raise InputError(f"{table.path} has no column {', '.join(missing)}.")
    return tuple(places[0] for places in found)


def _rows(scores: Array) -> ScoreList:
    """The first column is each probe's genuine score. Who the others are is not known."""
    probes, width = scores.shape
    genuine = np.broadcast_to(np.arange(width) == 0, scores.shape)
    return ScoreList.from_matrix(scores, np.arange(probes), probes + np.arange(width), genuine, ~genuine, None)


def _columns(table: _Table, places: tuple[int, ...]) -> ScoreList:
    numbers: dict[str, int] = defaultdict(count().__next__)  # every name becomes a number as it is read
    used = sorted(set(places))
    converters: dict[int, Callable[[str], Any]] = dict.fromkeys(places[:4], numbers.__getitem__)
    if table.delimiter:  # bob leaves the score of a failure empty, or writes None
        converters[places[4]] = lambda text: np.nan if text.strip() in ("", "None") else float(text)
    loaded = table.load(usecols=used, converters=converters, comments=None if table.delimiter else "#")
    words, tidy = np.unique(np.strings.strip(np.array(list(numbers))), return_inverse=True)
    claimed, model, real, probe = (tidy[loaded[:, used.index(place)].astype(int)] for place in places[:4])
    if np.any((words == "")[claimed] | (words == "")[real]):
        raise InputError(f"{table.path} has a row that names no subject. If it is a total, remove it.")
    models, targets = np.unique(claimed * len(words) + model, return_inverse=True)
    probes, queries = np.unique(real * len(words) + probe, return_inverse=True)
    subjects, names = np.divmod(np.concatenate([probes, models]), len(words))
    pairs = Pairs(loaded[:, used.index(places[4])], queries.astype(np.int32), (targets + len(probes)).astype(np.int32))
    met = np.bincount(queries) + np.isin(probes, models)
    searches = (
        len(models) > 1 and np.all(met >= len(models)) and np.bincount(queries * len(models) + targets).max() == 1
    )
    return ScoreList(
        pairs[claimed == real], pairs[claimed != real], Scans(words[names], words[subjects]), bool(searches)
    )
