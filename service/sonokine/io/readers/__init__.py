"""Decoding of uploads into RF frames, B-mode sweeps and poses.

The entry points are in `rf`, `sweep` and `poses`. `detection` holds the table of file formats, and each format has a
module whose reader returns `base.FileContents`. A reader checks the size that a header declares before it allocates,
never opens another file, and never puts a file's contents in a message or a log.
"""
