"""Relative Young's modulus from one pair of frames, by solving the inverse elasticity problem.

`measurements` samples the motion on a mesh, `finite_element` predicts the strain of a modulus map, and `inversion`
fits the map. `depth_profile` models the load that leaves the image plane. `pipeline` is the entry point.
"""
