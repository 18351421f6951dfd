"""`sonokine simulate-volumes` writes a directory that `--volumes` reads."""

import numpy as np

from sonokine.cli import main
from sonokine_training.freehand.cohort import CustomCohort, SimulatedCohort


def test_written_volumes_equal_the_simulated_cohort_and_are_never_replaced(tmp_path, capsys):
    argv = ["simulate-volumes", "--out", str(tmp_path), "--subjects", "3", "--seed", "5", "--threads", "1"]
    assert main(argv) == 0
    cohort = CustomCohort(tmp_path, volumes=True, seed=0)
    expected = SimulatedCohort(5).load_sweep(2)
    np.testing.assert_array_equal(cohort.load_sweep(2).frames, expected.frames)
    np.testing.assert_allclose(cohort.load_sweep(2).poses, expected.poses)
    assert cohort.description.startswith("3 simulated infant hips")
    assert main(argv) == 1
    assert "--out" in capsys.readouterr().err
