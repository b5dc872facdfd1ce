"""How many planted errors the audit finds, and how well `group` sorts a database's scans into people.

    python -m benchmarks.audit DATABASE... [--trials 20] [--store FOLDER]

In each trial, 2% of the scans get another subject's name, and 2% of the subjects get a second name for half of their
scans. The templates are those of the shipped model. They are made once, and the store keeps them.
"""

import argparse
from collections import Counter
from contextlib import closing
from typing import NamedTuple

import numpy as np

from facegrid import Model
from facegrid.audit.collection import Collection
from facegrid.audit.grouping import group_collection
from facegrid.audit.labels import check_labels
from facegrid.audit.neighbours import find_neighbours
from facegrid.pipeline import subject_numbers
from orchestrator.jobs.records import connect
from orchestrator.runner import Runner
from orchestrator.scans.opening import ScanSelection, open_scans
from orchestrator.workflows.group import GroupJob
from tasks.batches import joined
from workers.local import LocalEngine
from workers.settings import Settings

SHARE = 0.02


class Planted(NamedTuple):
    """The true subjects, the labels, the rows that got another person's name, and the subject behind each alias."""

    truth: np.ndarray
    labels: np.ndarray
    wrong_rows: set
    aliases: dict


def plant(truth, seed):
    """Return the `Planted` errors of one trial, given each scan's true subject."""
    random = np.random.default_rng(seed)
    labels = truth.astype(object)
    names, counts = np.unique(truth, return_counts=True)
    aliases = {}
    for name in random.choice(names[counts > 1], max(1, round(SHARE * len(names))), replace=False).tolist():
        rows = random.permutation(np.flatnonzero(truth == name))
        labels[rows[: len(rows) // 2]] = f"{name}-alias"
        aliases[f"{name}-alias"] = name
    untouched = np.flatnonzero(~np.isin(truth, list(aliases.values())))
    wrong_rows = random.choice(untouched, round(SHARE * len(truth)), replace=False)
    for row in wrong_rows:
        labels[row] = str(random.choice(names[names != truth[row]]))
    return Planted(truth, labels.astype(str), set(wrong_rows.tolist()), aliases)


def tally(planted, found):
    """Return the counts for one trial's `LabelFindings`. A finding that no planted error explains is a false alarm.

    `false_scans` counts every scan whose label such a finding would change in the corrected manifest.
    """
    names = list(dict.fromkeys(planted.labels.tolist()))
    counts = Counter(scans=len(planted.truth), wrong=len(planted.wrong_rows), aliases=len(planted.aliases))
    for wrong in found.wrong_labels:
        if wrong.row not in planted.wrong_rows:
            counts.update(false_alarms=1, false_scans=1)
            continue
        counts["wrong_found"] += 1
        if wrong.other_example is not None and planted.truth[wrong.other_example] == planted.truth[wrong.row]:
            counts["suggested"] += 1
    aliases = {frozenset(pair) for pair in planted.aliases.items()}
    for merge in found.merges:
        if frozenset([names[merge.subject], names[merge.other]]) in aliases:
            counts.update(aliases_found=1, aliases_merged=int(merge.is_sure))
        else:
            counts.update(false_alarms=1, false_scans=len(merge.other_rows) if merge.is_sure else 0)
    for split in found.splits:
        if len(set(planted.truth[split.rows + split.other_rows])) == 1:
            counts.update(false_alarms=1, false_scans=len(split.other_rows))
    return counts


def pairwise_f(truth, groups):
    """Return the precision, the recall and the F score of the pairs of scans that are put together."""

    def pairs(*columns):
        return sum(count * (count - 1) // 2 for count in Counter(zip(*columns, strict=True)).values())

    both, proposed, wanted = pairs(truth, groups), pairs(groups), pairs(truth)
    return both / max(proposed, 1), both / max(wanted, 1), 2 * both / max(proposed + wanted, 1)


def stored_templates(database, store):
    """Return a database's templates under the shipped model, and their subjects. The store keeps them."""
    settings, model = Settings.load(store, ""), Model.load()
    opened = connect(settings)
    scans, options = open_scans(ScanSelection(database=database), settings, opened, needs_training=False)
    with closing(LocalEngine(settings)) as engine:
        runner = Runner(opened, engine, settings.scan_seconds)
        blocks = GroupJob.of(model, opened, "", scans, options).templates(runner).blocks
    rows = np.concatenate([block.rows for block in blocks])
    return joined(opened, [block.key for block in blocks]), scans.database.columns["subject"][rows]


def measure(templates, truth, trials):
    """Print the figures for one database's templates and true subjects."""
    model = Model.load()
    collection = Collection(model, templates, find_neighbours(model.method.match, templates, templates))
    grouping = group_collection(collection)
    precision, recall, f_score = pairwise_f(truth, grouping.people)
    print(f"  {len(truth):,} scans of {len(set(truth)):,} people; threshold {grouping.threshold:.3g}")
    print(f"  group: precision {precision:.2%}, recall {recall:.2%}, F {f_score:.2%}")
    counts = Counter()
    for seed in range(trials):
        planted = plant(truth, seed)
        counts += tally(planted, check_labels(collection, grouping, subject_numbers(planted.labels.tolist())))
    for title, part, whole in [
        ("wrong labels found", "wrong_found", "wrong"),
        ("with the right person suggested", "suggested", "wrong"),
        ("aliases found", "aliases_found", "aliases"),
        ("aliases merged in the corrected manifest", "aliases_merged", "aliases"),
        ("false alarms", "false_alarms", "scans"),
        ("scans that they would change", "false_scans", "scans"),
    ]:
        print(f"  {title}: {counts[part]:,} of {counts[whole]:,}, {counts[part] / counts[whole]:.3%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="+")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--store")
    arguments = parser.parse_args()
    for database in arguments.databases:
        print(database)
        measure(*stored_templates(database, arguments.store), arguments.trials)
