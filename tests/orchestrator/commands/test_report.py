def test_faces_are_drawn_from_a_folder_whose_subjects_came_from_a_pattern(lab):
    (lab.folder / "flat").mkdir()
    for number in range(24):
        (lab.folder / f"scans/scan{number}.npy").rename(lab.folder / f"flat/{number // 4}x{number}.npy")
    lab.run("evaluate", "flat", "--pattern", "{subject}x*", "--method", "toy", "--out", "out", "--concurrency", 1)
    lab.run("report", "out", "--faces", "flat")
    assert "the lowest genuine scores" in (lab.folder / "out/faces.html").read_text("utf-8")
