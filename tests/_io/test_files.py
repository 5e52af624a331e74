import subprocess
import sys

import pytest

from skviews._io.files import atomic_path


def write_file(draft):
    draft.write_text("new")


def write_folder(draft):
    draft.mkdir()
    (draft / "inner").write_text("new")


@pytest.mark.parametrize("write", [write_file, write_folder])
def test_result_appears_at_the_end_with_normal_permissions(tmp_path, write):
    target = tmp_path / "new parent" / "result"
    with atomic_path(target, overwrite=False) as draft:
        write(draft)
        assert not target.exists()
    write(tmp_path / "plain")
    assert list(target.parent.iterdir()) == [target]
    assert target.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_failure_keeps_the_old_file_and_leaves_nothing(tmp_path, error):
    target = tmp_path / "model"
    target.write_text("old")

    def write_and_fail():
        with atomic_path(target, overwrite=True) as draft:
            write_file(draft)
            raise error

    with pytest.raises(error):
        write_and_fail()
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


def test_overwriting_follows_a_link(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    link.symlink_to(real)
    with atomic_path(link, overwrite=True) as draft:
        write_file(draft)
    assert link.is_symlink()
    assert real.read_text() == "new"


@pytest.mark.parametrize("write", [write_file, write_folder])
def test_existing_target_is_refused_before_any_work(tmp_path, write):
    write(tmp_path / "taken")
    with (
        pytest.raises(FileExistsError, match="taken"),
        atomic_path(tmp_path / "taken", overwrite=False),
    ):
        pytest.fail("the block ran")


def test_target_that_appears_meanwhile_is_kept(tmp_path):
    target = tmp_path / "result"

    def lose_the_race():
        with atomic_path(target, overwrite=False) as draft:
            write_file(draft)
            target.write_text("theirs")

    with pytest.raises(FileExistsError):
        lose_the_race()
    assert target.read_text() == "theirs"


@pytest.mark.parametrize("name", ["photos", "photos/empty"])
def test_folder_is_never_replaced_by_a_file(tmp_path, name):
    (tmp_path / "photos/empty").mkdir(parents=True)
    with (
        pytest.raises(FileExistsError, match="is a folder"),
        atomic_path(tmp_path / name, overwrite=True) as draft,
    ):
        write_file(draft)
    assert [path.name for path in tmp_path.rglob("*")] == ["photos", "empty"]


def test_empty_folder_is_filled_in_place(tmp_path):
    before = tmp_path.stat().st_ino
    with atomic_path(tmp_path, overwrite=False) as draft:
        write_folder(draft)
    assert list(tmp_path.iterdir()) == [tmp_path / "inner"]
    assert tmp_path.stat().st_ino == before


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    target = tmp_path / "model"
    target.write_text("old")
    target.chmod(0o640)
    with atomic_path(target, overwrite=True) as draft:
        write_file(draft)
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)


def test_the_draft_of_a_killed_writer_is_cleared(tmp_path):
    code = """
import os, sys
from skviews._io.files import atomic_path
with atomic_path(sys.argv[1], overwrite=True) as draft:
    draft.write_text("half")
    os._exit(1)
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "model"], check=False)
    assert [path.read_text() for path in tmp_path.glob("*/model")] == ["half"]
    with atomic_path(tmp_path / "model", overwrite=True) as draft:
        write_file(draft)
    assert list(tmp_path.iterdir()) == [tmp_path / "model"]


def test_the_draft_of_a_living_writer_is_kept(tmp_path):
    with atomic_path(tmp_path / "model", overwrite=True) as slow:
        slow.write_text("slow")
        with atomic_path(tmp_path / "model", overwrite=True) as quick:
            write_file(quick)
    assert (tmp_path / "model").read_text() == "slow"
