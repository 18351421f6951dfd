import os

import pytest

from sonokine.core.cgroups import count_usable_cores, read_memory_limit

HOST_CORE_COUNT = 64
V2_MOUNT = "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1_MOUNTS = (
    "37 36 0:33 {root} /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
    "38 36 0:34 {root} /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory"
)
V1_MEMBERSHIP = "4:memory:/docker/a\n3:cpuset:/\n2:cpu,cpuacct:/docker/a\n0::/"
V1_UNLIMITED = "9223372036854771712"


def create_v1_files(directory, quota_us, memory_bytes):
    return {
        f"cpu,cpuacct/{directory}/cpu.cfs_quota_us": quota_us,
        f"cpu,cpuacct/{directory}/cpu.cfs_period_us": 100000,
        f"memory/{directory}/memory.limit_in_bytes": memory_bytes,
    }


@pytest.mark.parametrize(
    ("membership", "mounts", "files", "expected_limits"),
    [
        ("0::/", V2_MOUNT, {"cpu.max": "150000 100000", "memory.max": 4096}, (2, 4096)),
        ("0::/", V2_MOUNT, {"cpu.max": "max 100000", "memory.max": "max"}, (HOST_CORE_COUNT, None)),
        (
            "0::/a/b",
            V2_MOUNT,
            {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000", "a/memory.max": 8192, "a/b/memory.max": 9000},
            (3, 8192),
        ),
        (V1_MEMBERSHIP, V1_MOUNTS.format(root="/docker/a"), create_v1_files("", 50000, 4096), (1, 4096)),
        (
            V1_MEMBERSHIP,
            V1_MOUNTS.format(root="/"),
            create_v1_files("docker", 400000, 4096) | create_v1_files("docker/a", -1, V1_UNLIMITED),
            (4, 4096),
        ),
        (V1_MEMBERSHIP, V1_MOUNTS.format(root="/"), create_v1_files("", -1, V1_UNLIMITED), (HOST_CORE_COUNT, None)),
    ],
    ids=["v2", "v2 unlimited", "v2 nested", "v1 container", "v1 nested", "v1 unlimited"],
)
def test_limits_follow_the_cgroups(tmp_path, monkeypatch, membership, mounts, files, expected_limits):
    monkeypatch.setattr(os, "process_cpu_count", lambda: HOST_CORE_COUNT)
    contents = {"proc/self/cgroup": membership, "proc/self/mountinfo": mounts}
    contents |= {f"sys/fs/cgroup/{name}": value for name, value in files.items()}
    for name, value in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    assert (count_usable_cores(tmp_path), read_memory_limit(tmp_path)) == expected_limits


def test_platform_without_cgroups_has_no_limits(tmp_path):
    assert (count_usable_cores(tmp_path), read_memory_limit(tmp_path)) == (os.process_cpu_count(), None)
