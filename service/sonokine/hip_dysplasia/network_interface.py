"""The tensors of a hip model's graph, which training and serving share.

The input `image` is the result of `prepare_frames`, shape (frame, 1, row, column). The outputs are:

- `masks`: probabilities, shape (frame, len(MASK_NAMES), row, column). Bones are bands whose edge on the probe's side
  is the surface. The head is its whole section, also where it is shadowed.
- `landmarks`: heat maps, shape (frame, len(LANDMARK_NAMES), row / LANDMARK_STRIDE, column / LANDMARK_STRIDE).
- `scores`: probabilities, shape (frame, len(SCORE_NAMES)).
- `orientation`: probabilities, shape (frame, ORIENTATION_COUNT), of the argument of `apply_orientation` that made the
  input from an upright image: one with the probe at the top and cranial at the left. Only an upright image has valid
  masks and landmarks.
- `plane_offset`: the signed distance from the standard plane in head radii, anterior positive, shape (frame,).
"""

INPUT_NAME = "image"
OUTPUT_NAMES = ("masks", "landmarks", "scores", "orientation", "plane_offset")

MASK_NAMES = ("ilium", "head", "ischium", "labrum", "femur")
LANDMARK_NAMES = ("turning_point", "lower_limb", "labrum", "head_centre")
SCORE_NAMES = ("hip", "standard_plane", "straight_ilium", "lower_limb", "labrum", "decentred")

ORIENTATION_COUNT = 8  # four rotations, each with and without a reflection
LANDMARK_STRIDE = 2  # input pixels for each cell of a heat map
SIZE_MULTIPLE = 32  # of the input's rows and columns
