"""The CPU and memory limits of this process's Linux control groups, version 1 or 2."""

import math
import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

UNLIMITED_MEMORY_BYTES = 2**60  # version 1 reports "no limit" as a value just under 2**63


def _list_directories(controller: str, root: Path) -> list[Path]:
    """Return the directories of this process's cgroups and of their ancestors, whose limits also apply."""
    try:
        membership_lines = (root / "proc/self/cgroup").read_text().splitlines()
        mount_lines = (root / "proc/self/mountinfo").read_text().splitlines()
    except OSError:
        return []
    paths_by_controller: dict[str, PurePosixPath] = {}  # version 2 has the empty name
    for line in membership_lines:
        _, names, path = line.split(":", 2)
        paths_by_controller |= dict.fromkeys(names.split(","), PurePosixPath(path))

    directories = []
    for line in mount_lines:
        mount_root, mount_point = line.split()[3:5]
        file_system, *_, options = line.partition(" - ")[2].split()
        if file_system == "cgroup2":
            group = paths_by_controller.get("")
        elif file_system == "cgroup" and controller in options.split(","):
            group = paths_by_controller.get(controller)
        else:
            continue
        # A container without a cgroup namespace sees its full path, but has only its own subtree mounted.
        relative_path = group.relative_to(mount_root) if group and group.is_relative_to(mount_root) else PurePosixPath()
        directories += [root / mount_point.lstrip("/") / path for path in (relative_path, *relative_path.parents)]
    return directories


def _read_integers(*paths: Path) -> list[int]:
    """Return the integers in `paths`, or none if a file is absent or states no limit ("max" or -1)."""
    with suppress(OSError):
        tokens = [token for path in paths for token in path.read_text().split()]
        if all(token.isdecimal() for token in tokens):
            return [int(token) for token in tokens]
    return []


def count_usable_cores(root: Path = Path("/")) -> int:
    """Return the number of cores that the affinity mask and every CPU quota allow.

    ONNX Runtime's own default is the host's core count, which oversubscribes a container.

    Args:
        root: The directory that holds `proc` and `sys`.
    """
    core_count = os.process_cpu_count() or 1
    for directory in _list_directories("cpu", root):
        version_1_paths = (directory / "cpu.cfs_quota_us", directory / "cpu.cfs_period_us")
        if values := _read_integers(directory / "cpu.max") or _read_integers(*version_1_paths):
            quota_us, period_us = values
            core_count = min(core_count, math.ceil(quota_us / period_us))
    return core_count


def read_memory_limit(root: Path = Path("/")) -> int | None:
    """Return the lowest memory limit in bytes, or None if there is none.

    Args:
        root: The directory that holds `proc` and `sys`.
    """
    byte_counts = [
        byte_count
        for directory in _list_directories("memory", root)
        for name in ("memory.max", "memory.limit_in_bytes")
        for byte_count in _read_integers(directory / name)
    ]
    return min((byte_count for byte_count in byte_counts if byte_count < UNLIMITED_MEMORY_BYTES), default=None)
