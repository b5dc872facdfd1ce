import numpy as np
import pytest

from facegrid.fitting.face_model import face_model
from facegrid.geometry.grids import RangeGrid
from facegrid.geometry.raster import Window


@pytest.mark.parametrize("pitch_mm", [1, 4])
def test_a_spike_goes_and_the_nose_stays(pitch_mm):
    window, average = Window(-40, 40, pitch_mm, 80 // pitch_mm, 80 // pitch_mm), face_model().surface
    clean = window.points(window.render(average.points, average.triangles))
    spiked = clean.copy()
    spiked[3, 3, 2] += 80
    grid = RangeGrid(spiked, 1)
    surface = grid.surface(np.ones(grid.coarse.shape[:2], bool), spike_mm=3, spacing_mm=1)
    assert surface.points[:, 2].max() == clean[..., 2].max()
