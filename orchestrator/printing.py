"""Results on stdout. Quick to import."""

import json
from typing import Any


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def print_columns(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_totals(totals: dict[str, dict[str, int]]) -> None:
    everything = {name: sum(each[name] for each in totals.values()) for name in ("objects", "bytes")}
    rows = [*totals.items(), ("total", everything)]
    print_columns(
        [[kind, f"{each['objects']:>9,} objects", f"{each['bytes'] / 1e6:>11,.1f} MB"] for kind, each in rows]
    )
