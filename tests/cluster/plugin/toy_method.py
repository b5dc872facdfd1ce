"""A plug-in method that costs nothing, and scans that tell it how to misbehave.

A scan's first depth is its number and its second a `Trick`. With TOY_LOG set, each call of a stage is appended
to that file. A GATED scan waits for as long as the file that TOY_GATE names exists.
"""

import os
import time
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import psutil

from facegrid.errors import NoFaceError
from facegrid.methods.method import Describer, Fitter, Matcher, Method, Preprocessor


class Trick(IntEnum):
    NONE = 0
    GATED = 1
    CRASH = 2
    HANG = 3
    NO_FACE = 4
    RAISE = 5
    KILL_WORKER = 6
    BAD_IMPORT = 7


def note(stage, number=0):
    if log := os.environ.get("TOY_LOG"):
        with Path(log).open("a") as file:
            file.write(f"{stage} {number} {os.getpid()}\n")


@dataclass
class ToyFace:
    depths: np.ndarray

    def summary(self):
        return {
            "yaw": 0.0,
            "pitch": 0.0,
            "roll": 0.0,
            "quality": 1.0,
            "coverage": 1.0,
            "fit_mm": 0.1,
            "doubtful": False,
        }


class ToyFinder(Preprocessor):
    kind: str = "toy-finder"
    version = int(os.environ.get("TOY_VERSION", "1"))
    seconds: float = 0

    def __call__(self, scan):
        depths = scan.points[..., 2].ravel()
        trick = Trick(round(depths[1]))
        note("preprocess", round(depths[0]))
        time.sleep(3600 if trick == Trick.HANG else self.seconds)
        while trick == Trick.GATED and Path(os.environ["TOY_GATE"]).exists():
            time.sleep(0.05)
        if trick == Trick.KILL_WORKER:
            psutil.Process().parent().kill()
        if trick in (Trick.CRASH, Trick.KILL_WORKER):
            psutil.Process().kill()
        if trick == Trick.NO_FACE:
            raise NoFaceError("it shows no face")
        if trick == Trick.BAD_IMPORT:
            raise ImportError("no module named cv2")
        if trick == Trick.RAISE:
            raise IndexError("a bug")
        return ToyFace(depths)


class ToyFitter(Fitter):
    kind: str = "toy-fitter"

    def __call__(self, face):
        return {"depths": face.depths}


class ToyDescriber(Describer):
    kind: str = "toy-describer"
    power: float = 1
    fragile: int = -1  # the number of a scan that it raises on

    def __call__(self, fitted):
        note("describe", round(fitted["depths"][0]))
        if round(fitted["depths"][0]) == self.fragile:
            raise IndexError("a bug")
        depths = np.abs(fitted["depths"][2:]) ** self.power
        return {"near": depths[:30], "far": depths[30:]}

    def names(self):
        return ["near", "far"]


class ToyMatcher(Matcher):
    """Cosine, after weighting each feature by how little it varies within a subject."""

    kind: str = "toy-matcher"
    trained: bool = True

    def parts(self, feature_names):
        return [(name,) for name in feature_names] if self.trained else []

    def train_part(self, features, subjects):
        note("train")
        (rows,) = features.values()
        means = np.stack([rows[subjects == subject].mean(axis=0) for subject in range(subjects.max() + 1)])
        return {f"spread {name}": (rows - means[subjects]).std(axis=0) for name in features}

    def train_merge(self, statistics, subjects):
        return {name: spread + 0.1 for part in statistics for name, spread in part.items()}

    def train_finish(self, features, merged):
        return {f"mean {name}": rows.mean(axis=0) for name, rows in features.items()}

    def embed(self, features, model):
        note("embed", len(features["near"]))
        scaled = [(rows - model.get(f"mean {n}", 50)) / model.get(f"spread {n}", 1) for n, rows in features.items()]
        vectors = np.hstack(scaled).astype(np.float32)
        return {"vector": vectors / np.linalg.norm(vectors, axis=1, keepdims=True)}

    def score(self, queries, targets):
        return queries["vector"] @ targets["vector"].T


TOY = Method(preprocess=ToyFinder(), fit=ToyFitter(), describe=ToyDescriber(), match=ToyMatcher())
UNTRAINED = TOY.model_copy(update={"match": ToyMatcher(trained=False)})


def write_scan(path, number, subject, trick=Trick.NONE):
    depths = (
        50 + 5 * np.random.default_rng(subject).normal(size=64) + 4 * np.random.default_rng([1, number]).normal(size=64)
    )
    depths[:2] = number, trick
    x, y = np.meshgrid(np.arange(8.0), np.arange(8.0)[::-1])
    np.save(path, np.dstack([x, y, depths.reshape(8, 8)]).astype(np.float32))


def write_database(folder, count=60, tricks=None, first=0, training=20):
    """Four scans a subject, numbered from `first`. `tricks` is by that number."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["path,subject,split,date"]
    for number in range(first, first + count):
        write_scan(folder / f"scan{number}.npy", number, number // 4, (tricks or {}).get(number, Trick.NONE))
        split = "train" if number - first < training else "test"
        rows.append(f"scan{number}.npy,person{number // 4},{split},2020-01-{1 + number % 4:02}")
    (folder / "manifest.csv").write_text("\n".join(rows) + "\n")
    return folder / "manifest.csv"
