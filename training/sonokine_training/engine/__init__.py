"""The training engine, which is independent of any one model. Start with `task` and `loop`."""
