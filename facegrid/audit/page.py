"""An audit as one HTML file that needs nothing else, and runs no script."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from facegrid.audit.results import Audit
from facegrid.audit.tables import TABLES, caution, unsure_merges_note
from facegrid.scans.scan import Scan

_MOST_LISTED, _MOST_DRAWN = 200, 24  # findings of each kind


def write_audit_page(
    audit: Audit, facts: Mapping[str, Any], read: Callable[[str], Scan | None] | None, file: Path
) -> None:
    """Write the page.

    Args:
        audit: the findings.
        facts: the `title`, the numbers of scans that were `audited` and that `failed`, and the `job`, its `notes`
            and facegrid's `version`.
        read: returns the scan with a path, or None if it cannot be read. Without it, the page shows no face.
        file: where to write.
    """
    from facegrid.report.faces import face_png
    from facegrid.report.page import render

    @cache
    def picture(path: str) -> str:
        scan = read(path) if read else None
        return face_png(scan) if scan else ""

    limits = {"most_listed": _MOST_LISTED, "most_drawn": _MOST_DRAWN if read else 0}
    notes = {"warning": caution(audit, facts["audited"]), "unsure_merges": unsure_merges_note(audit)}
    page = render("audit.html", audit=audit, kinds=TABLES, facts=facts, picture=picture, **notes, **limits)
    file.write_text(page, encoding="utf-8", errors="backslashreplace")
