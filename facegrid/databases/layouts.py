"""What the names of a folder's scans say about them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from facegrid.databases.columns import SPLITS
from facegrid.errors import InputError
from facegrid.scans.formats import scan_suffix

Labels = dict[str, str]

_SEMESTER = re.compile(r"(?:spring|fall)\d{4}", re.I)
_SESSION = re.compile(r"(ses|session|visit|day|take|scan|spring|fall)[-_ ]?\d+|(19|20)\d\d(-?\d\d){2}", re.I)
_BU_EXPRESSIONS = {"NE": "neutral", "AN": "anger", "DI": "disgust", "FE": "fear", "HA": "happy", "SA": "sadness"}
_BU_EXPRESSIONS["SU"] = "surprise"
_GAVAB_EXPRESSIONS = {"sonrisa": "smile", "risa": "laugh", "gesto": "gesture"}
_GAVAB_YAWS = {"derecha": "90", "izquierda": "-90"}


@dataclass(frozen=True)
class Layout:
    name: str
    stem: str  # a regular expression for a file's name without its suffix
    labels: Callable[[re.Match[str], str], Labels]  # from its match and the file's folder

    def read(self, path: str, root: str = "") -> Labels | None:
        folder, _, stem = without_suffix(path).rpartition("/")
        match = re.fullmatch(self.stem, stem, re.I)
        return match and self.labels(match, f"{root}/{folder}")


def _frgc(match: re.Match[str], folder: str) -> Labels:
    labels = {"subject": match[1], "recording": match[2]}
    if semesters := _SEMESTER.findall(folder):
        session = semesters[-1].title()
        labels |= {"split": "train" if session == "Spring2003" else "test", "session": session}
    return labels


def _bosphorus(match: re.Match[str], folder: str) -> Labels:
    variation, code = match[2].upper(), match[3].upper()
    expression = {"N": "neutral", "E": code}.get(variation, f"{variation}_{code}" if variation.endswith("AU") else "")
    turn = re.fullmatch(r"([RL])(\d+)", code) if variation == "YR" else None
    yaw = turn[2] if turn else "45" if variation == "CR" else "0"
    yaw = "-" + yaw if turn and turn[1] == "L" else yaw
    labels = {"subject": match[1].lower(), "expression": expression.lower(), "yaw": yaw}
    return labels | {"variation": variation, "code": code, "take": match[4]}


def _bu3dfe(match: re.Match[str], folder: str) -> Labels:
    subject, expression, level, ethnicity = (group.upper() for group in match.groups())
    labels = {"subject": subject, "expression": _BU_EXPRESSIONS[expression], "level": str(int(level))}
    return labels | {"sex": subject[0], "ethnicity": ethnicity}


def _texas(match: re.Match[str], folder: str) -> Labels:
    day = "-".join(match.group(2, 3, 4))
    return {"subject": match[1], "session": day, "date": f"{day}T{':'.join(match.group(5, 6, 7))}"}


def _gavab(match: re.Match[str], folder: str) -> Labels:
    kind = match[2].lower()
    labels = {"subject": match[1].lower(), "expression": _GAVAB_EXPRESSIONS.get(kind, "neutral")}
    return labels | {"yaw": _GAVAB_YAWS.get(kind, "0"), "kind": kind}


LAYOUTS = (
    Layout("FRGC", r"(\d{5})d(\d+)", _frgc),
    Layout("Bosphorus", r"(bs\d{3})_([a-z]+)_(\w+)_(\d+)", _bosphorus),
    Layout("BU-3DFE", rf"([FM]\d{{4}})_({'|'.join(_BU_EXPRESSIONS)})(\d\d)([a-z]{{2}})_(?:F3D|RAW)", _bu3dfe),
    Layout("Texas 3DFRD", r"(?:[a-z]+_)?\d{4}_(\d{3})_(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)_Range", _texas),
    Layout("CASIA", r"(\d{3})-(\d{3})", lambda match, folder: {"subject": match[1], "take": match[2]}),
    Layout("GavabDB", r"(cara\d+)_(frontal\d|arriba|abajo|derecha|izquierda|sonrisa|risa|gesto)", _gavab),
)


def without_suffix(path: str) -> str:
    return path[: len(path) - len(scan_suffix(path))]


def by_known_layout(paths: list[str], root: str) -> tuple[str, list[Labels | None]] | None:
    """The layout that most of the names follow, and each one's labels. `root` is the name of the folder above them."""
    for layout in LAYOUTS:
        labels = [layout.read(path, root) for path in paths]
        names = [path.rpartition("/")[2] for path, found in zip(paths, labels, strict=True) if found]
        # Names that every folder repeats, as in ann/001-001.wrl and bob/001-001.wrl, do not say who it is.
        if 2 * len(names) > len(paths) and (layout.name != "CASIA" or len(set(names)) == len(names)):
            return layout.name, labels
    return None


def by_subject_folders(paths: list[str], name: str) -> list[Labels | None]:
    """[train or test/]subject/[session/]scan, below any folders that all the scans share."""
    folders = [path.split("/")[:-1] for path in paths]
    labels: list[Labels] = [{} for _ in paths]
    nested = [parts for parts in folders if parts]
    if 2 * len(nested) <= len(paths):
        return [None] * len(paths)
    shared = len(
        list(takewhile(lambda level: len(set(level)) == 1, zip(*(parts[:-1] for parts in nested), strict=False)))
    )
    folders = [parts[shared:] for parts in folders]
    if all(len(parts) > 1 and parts[0].lower() in SPLITS for parts in folders if parts):
        labels = [{"split": SPLITS[parts[0].lower()]} if parts else {} for parts in folders]
        folders = [parts[1:] for parts in folders]
    levels = _meaning_of_levels([parts for parts in folders if parts], name)
    return [
        dict(zip(levels, parts, strict=False)) | split if parts else None
        for parts, split in zip(folders, labels, strict=True)
    ]


def _meaning_of_levels(folders: list[list[str]], name: str) -> tuple[str, str]:
    if all(len(parts) > 1 for parts in folders):
        outer, inner = ({parts[level] for parts in folders} for level in (0, 1))
        if all(map(_SESSION.fullmatch, outer)) and not all(map(_SESSION.fullmatch, inner)):
            return "session", "subject"
        if len(inner) > len(outer) and not all(map(_SESSION.fullmatch, inner)):
            raise InputError(
                f"{name}: it is not clear which folder of {'/'.join(folders[0][:2])} is the subject; "
                "give --pattern '{subject}/*/*' or --pattern '*/{subject}/*'"
            )
    return "subject", "session"


def by_pattern(paths: list[str], pattern: str) -> list[Labels | None]:
    """A pattern matches the end of a path, with or without its suffix."""
    expression = _compiled(pattern)
    matches = (expression.search(without_suffix(path)) or expression.search(path) for path in paths)
    return [match and {name.lower(): text or "" for name, text in match.groupdict().items()} for match in matches]


def _compiled(pattern: str) -> re.Pattern[str]:
    seen = set()

    def translate(piece: re.Match[str]) -> str:
        name, length = piece[1], piece[2]
        if not name:
            return {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]", "\\": "/"}.get(piece[0], re.escape(piece[0]))
        if name in seen:
            return f"(?P={name})"
        seen.add(name)
        return f"(?P<{name}>[^/]{{{length}}})" if length else f"(?P<{name}>[^/]+?)"

    try:
        if "(?P<" in pattern:
            return re.compile(pattern)
        expression = re.sub(r"\{(\w+)(?::(\d{1,3}))?\}|\*\*/|.", translate, pattern)
        if not seen:
            raise re.error("it names no column, as {subject} would")
        return re.compile(f"(?:^|/){expression}$", re.I)
    except re.error as error:
        raise InputError(f"--pattern {pattern!r} cannot be used: {error}") from error
