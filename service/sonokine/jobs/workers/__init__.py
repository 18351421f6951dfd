"""The processes in which a server runs its jobs, and the memory budget that they share with it."""
