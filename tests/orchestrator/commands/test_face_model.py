import numpy as np

from facegrid.databases.landmark_files import write_landmarks
from facegrid.simulation import simulate_scan


def test_unlabelled_scans_and_landmarks_in_the_working_folder_are_found(lab):
    """`facegrid annotate faces --out landmarks.csv` leaves the file there."""
    scan, truth = simulate_scan(1)
    (lab.folder / "faces").mkdir()
    np.save(lab.folder / "faces/one.npy", scan.points)
    write_landmarks(lab.folder / "landmarks.csv", {"one.npy": truth})
    refused = lab.run("face-model", "build", "faces", "--landmarks", "landmarks.csv", "--out", "model.npz", code=2)
    assert "needs 10 scans" in refused.stderr
