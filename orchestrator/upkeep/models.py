"""The copies of trained models that galleries and jobs keep in a store, and whose scans they were made from.

A model holds no names. It lists the digests of its training scans, and of the held-out scans, whose scores set its
thresholds.
"""

from contextlib import suppress

from facegrid.recognition.model import Model
from orchestrator.galleries.gallery import Gallery
from orchestrator.galleries.storage import gallery_names
from orchestrator.jobs.records import INPUTS
from orchestrator.upkeep.inventory import Inventory
from storage.errors import LostError
from storage.keys import Key, kind_of
from storage.store import Store


def gallery_models(store: Store) -> dict[str, Model]:
    """Return the model of each gallery, by the gallery's name."""
    return {name: Gallery(name, store).model for name in gallery_names(store)}


def job_thresholds(store: Store, inventory: Inventory) -> dict[Key, Model]:
    """Return, by key, the objects in which jobs keep a model's record and thresholds (see `ModelJob`)."""
    found = {}
    for entry in inventory.of_kind(INPUTS):
        parents = inventory.made_from.get(entry.key, [])
        if INPUTS in map(kind_of, parents):  # no other input is made from an input
            with suppress(LostError):
                found[entry.key] = Model.from_arrays(store.read(entry.key).arrays, entry.key)
    return found


def was_trained_on(model: Model, digests: set[str]) -> bool:
    """Return whether a file with one of these digests trained the model."""
    return not digests.isdisjoint(model.trained_on.astype(str).tolist())


def has_scores_of(model: Model, digests: set[str]) -> bool:
    """Return whether the model lists a file with one of these digests as held out."""
    return not digests.isdisjoint(model.record.get("held_out", ()))


def has_scores_of_unknown_scans(model: Model) -> bool:
    """Return whether scans were held out and the model does not list them, as a model from release 0.2.0 does not."""
    return "held_out" not in model.record and bool(model.record["training"].get("held_out_scans"))
