"""The embedding step. Stored blocks of templates are used again, so scans that are added cost only themselves."""

from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from facegrid.arrays import Array
from facegrid.methods.method import Method
from orchestrator.runner import Runner
from orchestrator.steps.features import Rows, StoredFeatures, in_blocks
from orchestrator.steps.templates import StoredTemplates, TemplateBlock
from orchestrator.steps.training import StoredModel
from storage.keys import Key
from storage.store import Store
from tasks.embed import Embed, templates_folder


def embed(
    runner: Runner,
    methods: Mapping[str, Method],
    features: Mapping[str, StoredFeatures],
    models: Mapping[str, StoredModel],
    rows: Rows,
) -> dict[str, StoredTemplates]:
    """Make each method's templates of these catalogue rows, from its features and its model.

    Returns:
        The templates, by the methods' names. Their rows count from 0, in the order of `rows`.
    """

    def task_for(name: str, block: Array) -> Embed:
        return Embed(method=methods[name], model=models[name].keys, features=features[name].keys(block))

    block_keys, makers = {}, []
    for name, method in methods.items():
        folder = templates_folder(method, models[name].keys)
        sizes, remaining = _reusable_blocks(runner.store, folder, features[name], rows)
        for block in in_blocks(remaining):
            makers.append(partial(task_for, name, block))
            sizes[task_for(name, block).outputs()[0]] = len(block)
        block_keys[name] = _largest_first(sizes)
    runner.run_made("embed", makers)
    return {
        name: _collect(runner.store, method, features[name], models[name], block_keys[name], rows)
        for name, method in methods.items()
    }


def _largest_first(sizes: Mapping[Key, int]) -> list[Key]:
    return sorted(sizes, key=lambda key: (-sizes[key], key))


def _reusable_blocks(store: Store, folder: str, features: StoredFeatures, rows: Rows) -> tuple[dict[Key, int], Array]:
    """The sizes of the stored blocks that hold only wanted scans, none of them twice; and the rows that remain."""
    wanted, sizes = _WantedRows(features, rows), {}
    for key in _largest_first({entry.key: entry.size for entry in store.entries(folder)}):
        if taken := wanted.take(store.header(key).meta["members"]):
            sizes[key] = len(taken)
    return sizes, wanted.remaining()


def _collect(
    store: Store, method: Method, features: StoredFeatures, model: StoredModel, keys: Iterable[Key], rows: Rows
) -> StoredTemplates:
    """Read from the blocks' headers which scans each holds, and which of them failed."""
    rows, wanted = np.asarray(rows, int), _WantedRows(features, rows)
    positions = np.full(len(features.names), -1)
    positions[rows] = np.arange(len(rows))
    failures = {int(positions[row]): cause for row, cause in features.absent.items() if positions[row] >= 0}
    blocks = []
    for key in keys:
        header, usable = store.header(key).meta, []
        members = positions[wanted.take(header["members"])].tolist()
        for position, cause in zip(members, header["errors"], strict=True):
            if cause is None:
                usable.append(position)
            else:
                failures[position] = cause
        if usable:
            blocks.append(TemplateBlock(key, np.array(usable)))
    failures = dict(sorted(failures.items()))
    failed_rows = {**model.failures, **{int(rows[position]): cause for position, cause in failures.items()}}
    return StoredTemplates(method, blocks, failures, model, failed_rows)


class _WantedRows:
    """The rows that still need a template. Copies of one file share an object, so an object may have several rows."""

    def __init__(self, features: StoredFeatures, rows: Rows) -> None:
        self._features = features
        self._order = features.key_order()
        self._is_wanted = features.has_object(rows)

    def take(self, members: list[Key]) -> list[int]:
        """Remove and return a row for each of a block's objects, in key order. Take none unless each has one left."""
        names = np.array([member.removeprefix(f"{self._features.folder}/") for member in members], bytes)
        names, counts = np.unique(names, return_counts=True)
        starts = np.searchsorted(self._features.names, names, "left", self._order)
        ends = np.searchsorted(self._features.names, names, "right", self._order)
        taken: list[int] = []
        for start, end, count in zip(starts.tolist(), ends.tolist(), counts.tolist(), strict=True):
            copies = self._order[start:end]
            left = copies[self._is_wanted[copies]]
            if len(left) < count:
                return []
            taken += left[:count].tolist()
        self._is_wanted[taken] = False
        return taken

    def remaining(self) -> Array:
        """Return the rows that have not been taken, in key order."""
        return np.asarray(self._order[self._is_wanted[self._order]])
