"""Each job's options, defined once: they are the HTTP fields, the command's flags and Python's keywords."""
