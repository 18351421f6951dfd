"""Infant hip measurements from a coronal still or a sweep.

`pipeline` is the entry point. A network labels the anatomy (`segmentation`), Graf's lines and the head's circle are
fitted to its masks (`metrics`), and his checklist judges the frame (`standard_plane`). For a sweep, planes and a
sphere are fitted to the contours of many frames (`metrics_3d`).
"""
