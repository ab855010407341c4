import os
import stat

import pytest

from bandit_hpo.files import JsonFormat, locked, write_atomically, write_together

NOTE = JsonFormat("test/note", 2)


def test_replaces_a_file_and_leaves_nothing_else(tmp_path):
    write_atomically(tmp_path / "a", b"old")
    write_atomically(tmp_path / "a", "né\n")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"n\xc3\xa9\n"}


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "model", "old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match=r"No space left.*model"):
        write_atomically(tmp_path / "model", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_files_that_belong_together_are_never_of_two_runs(tmp_path, monkeypatch, failing):
    def second_fails(*arguments):
        if next(calls):
            raise OSError(28, "No space left on device")
        real(*arguments)

    real, calls = getattr(os, failing), iter(range(2))
    write_together({tmp_path / name: "old" for name in "abc"})
    monkeypatch.setattr(os, failing, second_fails)
    with pytest.raises(OSError, match="No space left"):
        write_together({tmp_path / "a": "new", tmp_path / "b": "new", tmp_path / "c": None})
    left = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert left == (dict.fromkeys("abc", "old") if failing == "fsync" else {"a": "new"})


def test_permissions_are_those_of_an_ordinary_new_file(tmp_path):
    (tmp_path / "plain").write_text("")
    write_atomically(tmp_path / "atomic", "")
    assert len({stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize("version", [1, 2])
def test_reads_this_version_and_earlier_ones(version):
    text = JsonFormat(NOTE.name, version).dumps({"a": 1})
    assert NOTE.loads(text, source="f") == {"format": "test/note", "version": version, "a": 1}


def test_a_later_version_asks_for_an_upgrade():
    with pytest.raises(ValueError, match=r"f has format version 3.*upgrade"):
        NOTE.loads(JsonFormat(NOTE.name, 3).dumps({}), source="f")


@pytest.mark.parametrize(
    "text", ["", "[]", b"\xff\x00\xfe", '{"format": "other", "version": 1}', '{"format": "test/note"}']
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="f is damaged, or is not a test/note file"):
        NOTE.loads(text, source="f")


def test_nan_is_never_written():
    with pytest.raises(ValueError, match="JSON"):
        NOTE.dumps({"a": float("nan")})


def test_a_locked_file_refuses_a_second_writer_until_the_first_has_ended(tmp_path):
    state = tmp_path / "state.json"
    with locked(state), pytest.raises(ValueError, match="in use by another process"), locked(state):
        pass
    with locked(state):
        write_atomically(state, "mine")
    assert state.read_text() == "mine"


def test_writing_keeps_a_link_and_a_private_files_mode_and_refuses_what_is_no_file(tmp_path):
    (tmp_path / "state").touch(0o600)
    (tmp_path / "link").symlink_to("state")
    write_atomically(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "state").read_text(), (tmp_path / "state").stat().st_mode & 0o777) == ("new", 0o600)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        write_atomically(tmp_path / "pipe", "new")
