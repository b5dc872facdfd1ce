"""100,000 templates against each other: speed against FAISS, memory, and equality with the dense computation.

facegrid runs as a job does, on the local engine and a folder store, from stored templates to every metric with its
interval. FAISS runs in an environment of its own, and only its search is timed. Both get N × N pairs' credit.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_info

from benchmarks.peers import run_peer
from facegrid.databases.database import Database
from facegrid.evaluation import verification_metrics
from facegrid.methods.presets import preset
from orchestrator.runner import Runner
from orchestrator.steps.evaluation import Scoring, plan_evaluation
from orchestrator.steps.templates import StoredTemplates, TemplateBlock
from storage.keys import make_key
from workers.local import LocalEngine
from workers.settings import Settings

FAISS = """
import json, sys, time, faiss, numpy, threadpoolctl
vectors = numpy.load(sys.argv[1])
index = faiss.IndexFlatIP(vectors.shape[1])
index.add(vectors)
threadpoolctl.threadpool_limits(int(sys.argv[3]))
start, cpu = time.perf_counter(), time.process_time()
index.search(vectors[: int(sys.argv[2])], 10)
seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
kernels = [each.get("architecture") for each in threadpoolctl.threadpool_info() if "faiss" in each["filepath"]]
print(json.dumps([seconds, cpu, faiss.__version__, ", ".join(filter(None, kernels))]))
"""


def made_up(count, dimensions):
    """Return (count,) subjects and (count, dimensions) unit vectors: four for each subject, and some very noisy."""
    random, subjects = np.random.default_rng(0), np.arange(count) // 4
    vectors = random.standard_normal((subjects[-1] + 1, dimensions), np.float32)[subjects]
    noise = random.uniform(0.5, 2, (count, 1)) * (dimensions / 256) ** 0.25
    vectors += noise.astype(np.float32) * random.standard_normal((count, dimensions), np.float32)
    vectors /= np.sqrt(np.vecdot(vectors, vectors))[:, None]
    return subjects, vectors


def peak_memory(pid):
    """Return the most memory that a process has used, in bytes. It works on Linux only."""
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def run_job(folder, subjects, vectors, cores=None):
    """Return the all-vs-all result, the wall and CPU seconds, and the largest memory of a worker."""
    settings = Settings(str(folder))
    (store := settings.open_store()).prepare()
    blocks = []
    for rows in np.array_split(np.arange(len(vectors)), len(vectors) // 256):
        blocks.append(TemplateBlock(make_key("templates", int(rows[0])), rows))
        store.write(blocks[-1].key, {"vector": vectors[rows]}, meta={"faces": {}}, made_from=[])
    names = {"path": np.arange(len(subjects)), "subject": subjects}
    test = Database(Path(), {name: np.strings.zfill(values.astype(str), 7) for name, values in names.items()})
    cpu = sum(os.times()[:4])
    start, engine = time.perf_counter(), LocalEngine(settings, cores)
    try:
        outcome = plan_evaluation(
            Runner(store, engine, settings.scan_seconds),
            Scoring(protocols="all-vs-all"),
            test,
            {"cosine": StoredTemplates(preset("uni-rf-cf5d"), blocks, {})},
            training=test.select(np.arange(0)),
            training_templates=dict,
            about={"data_digest": ""},
        )
        seconds = time.perf_counter() - start
        peak = max(peak_memory(child.pid) for child in psutil.Process().children())
    finally:
        engine.close()
    return outcome.data["metrics"]["methods"]["cosine"]["all-vs-all"], seconds, sum(os.times()[:4]) - cpu, peak


def check_against_dense(folder, count, dimensions):
    """Print how a job on so many made-up templates differs from the computation on their whole matrix."""
    subjects, vectors = made_up(count, dimensions)
    vectors = np.round(vectors * 2048) / 2048  # products are then exact, so no order of summing changes a score
    ours = run_job(folder, subjects, vectors)[0]
    scores = vectors @ vectors.T
    dense = verification_metrics(
        scores[np.triu(subjects[:, None] == subjects, 1)], scores[subjects[:, None] < subjects]
    )
    differences = {name: f"{abs(ours[name] - dense[name]):.0e}" for name in ("eer", "auc", "d_prime")}
    equal = ours["verification_rate"] == dense["verification_rate"]
    print(f"{count:,} templates against the dense computation: rates equal: {equal}; differences {differences}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--templates", type=int, default=100_000)
    parser.add_argument("--dimensions", type=int, default=256)
    parser.add_argument("--faiss-queries", type=int, help="search with this many only, and scale the time")
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--dense", type=int, default=12_000, help="templates for the check of equality, or 0")
    options = parser.parse_args()
    count, queries = options.templates, options.faiss_queries or options.templates
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.dense:
            check_against_dense(folder / "small", options.dense, options.dimensions)
        subjects, vectors = made_up(count, options.dimensions)
        result, seconds, cpu, peak = run_job(folder / "large", subjects, vectors, options.cores)
        np.save(folder / "vectors.npy", vectors)
        printed = run_peer(["faiss-cpu", "threadpoolctl"], FAISS, folder / "vectors.npy", queries, options.cores)
    *times, version, their_blas = json.loads(printed)
    their_seconds, their_cpu = (each * count / queries for each in times)
    blas = next(each["architecture"] for each in threadpool_info() if each["user_api"] == "blas")
    print(f"{count:,} templates of {options.dimensions} dimensions on {options.cores} cores, EER {result['eer']:.3%}")
    print(f"facegrid      {seconds:6.1f} s, {cpu:6.1f} s of CPU, {blas} kernels, largest worker {peak / 2**20:.0f} MiB")
    print(f"FAISS {version:7} {their_seconds:6.1f} s, {their_cpu:6.1f} s of CPU, {their_blas} kernels")
    print(f"{their_seconds / seconds:.2f} times FAISS's pairs a second, and {their_cpu / cpu:.2f} times by CPU")


if __name__ == "__main__":
    main()
