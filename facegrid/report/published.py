"""A publication's figures, to be shown beside a job's own."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from facegrid.fields import FrozenSettings
from facegrid.report.tables import Cell, Number, ResultTable

Percent = Annotated[float, Field(ge=0, le=100)]


class Published(FrozenSettings):
    """A job file's table `published`.

    Attributes:
        source: who printed the figures, and where.
        database: what they were measured on.
        rates: by protocol and method, in percent: the verification rate at 0.1% FAR, or else rank-1. A pair is a mean
            and its standard deviation. A study of regions has them by "folds" or "test", and by the region's number.
        steps: the same for a selection of regions, by "folds" or "test": each region added, and the rate then.
    """

    source: str
    database: str
    rates: dict[str, dict[str, Percent | tuple[Percent, Percent]]] = Field(default={})
    steps: dict[str, list[tuple[int, Percent]]] = Field(default={})


def published_number(published: Mapping[str, Any], group: str, name: str) -> Number:
    """Return `rates[group][name]` of a dumped Published as a table's number, which is empty if there is none."""
    rate = published["rates"].get(group, {}).get(name)
    mean, deviation = rate if isinstance(rate, list) else (rate, None)
    return Number(mean and mean / 100, deviation=deviation and deviation / 100)


def published_note(published: Mapping[str, Any]) -> str:
    """Return sentences that say where the figures of a dumped Published come from."""
    if not published["rates"] and not published["steps"]:
        return f"The results on {published['database']} are curves with no printed rates: see {published['source']}."
    return (
        f"Figures marked {published['database']} are from {published['source']}, with its own settings. "
        "They can be compared with this job's only if it ran on the same scans."
    )


def published_table(metrics: Mapping[str, Any]) -> ResultTable | None:
    """Return the table of an evaluation's rates beside the published ones, or None if its metrics have none."""
    published = metrics.get("published")
    if not published:
        return None
    rows: list[list[Cell]] = []
    for method, results in metrics["methods"].items():
        for protocol, result in results.items():
            theirs = published_number(published, protocol, method)
            if theirs.value is not None:
                verifies = "verification_rate" in result
                ours = result["verification_rate"]["0.001"] if verifies else result["rank1"]
                rows.append([method, protocol, "VR at 0.1% FAR" if verifies else "Rank-1", Number(ours), theirs])
    header = ["Method", "Protocol", "Metric", "This job", f"Published, on {published['database']}"]
    return ResultTable("published", "Beside the published figures", header, rows) if rows else None
