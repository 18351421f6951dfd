import errno
import os
import stat

import pytest

from sonokine.io.writers.base import write_atomically


def generate_chunks_then_fail(error):
    yield b"partial"
    raise error


@pytest.fixture
def existing_path(tmp_path):
    path = tmp_path / "result.npz"
    path.write_bytes(b"earlier")
    return path


def test_chunks_replace_the_file_in_order(tmp_path, existing_path):
    write_atomically(str(existing_path), [b"one ", memoryview(b"two")])
    assert existing_path.read_bytes() == b"one two"
    assert list(tmp_path.iterdir()) == [existing_path]


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_failed_write_keeps_the_earlier_file_and_leaves_no_other(tmp_path, existing_path, error):
    for path in (existing_path, tmp_path / "new.npz"):
        with pytest.raises(type(error)):
            write_atomically(path, generate_chunks_then_fail(error))
    assert existing_path.read_bytes() == b"earlier"
    assert list(tmp_path.iterdir()) == [existing_path]


@pytest.mark.parametrize("target_name", ["result.npz", "not-yet-written.npz"])
def test_symbolic_link_is_written_through(tmp_path, existing_path, target_name):
    link = tmp_path / "link.npz"
    link.symlink_to(target_name)
    write_atomically(link, [b"later"])
    assert link.is_symlink()
    assert (tmp_path / target_name).read_bytes() == b"later"


def test_existing_file_keeps_its_permissions(existing_path):
    existing_path.chmod(0o640)
    write_atomically(existing_path, [b"later"])
    assert stat.S_IMODE(existing_path.stat().st_mode) == 0o640


def test_new_file_has_the_default_permissions(tmp_path, existing_path):
    write_atomically(tmp_path / "new.npz", [b"new"])
    assert (tmp_path / "new.npz").stat().st_mode == existing_path.stat().st_mode


def test_write_protected_file_is_not_replaced(existing_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # chmod would not stop root
    with pytest.raises(PermissionError):
        write_atomically(existing_path, [b"later"])
    assert existing_path.read_bytes() == b"earlier"


def test_named_pipe_receives_the_data_and_stays_a_pipe(tmp_path):
    path = tmp_path / "pipe.json"
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write_atomically(path, [b"{}"])
        assert pipe.read() == b"{}"
    assert path.is_fifo()


def test_error_names_the_requested_path(tmp_path):
    path = tmp_path / "missing" / "result.npz"
    with pytest.raises(FileNotFoundError) as caught:
        write_atomically(path, [b""])
    assert caught.value.filename == str(path)
