"""A full disk and a read-only folder."""

import stat
from contextlib import contextmanager
from resource import RLIMIT_FSIZE

from tests.clinic.scripted import photo
from tests.faults.receipts import Receipts


def assert_refused(answer, home):
    assert (answer.status_code, "cannot write to its data folder" in answer.text) == (507, True), answer.text
    assert str(home) not in answer.text


@contextmanager
def read_only(*paths):
    modes = {path: path.stat().st_mode for path in paths}
    for path, mode in modes.items():
        path.chmod(mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def test_a_full_disk_refuses_visits_keeps_the_old_ones_and_needs_no_restart(start, settings):
    """With a limit on the size of files, a write stops half way and fails, as on a full disk."""
    server, receipts = start(), Receipts()
    overflowing = {
        "the upload": photo(size=(800, 600), noise=1),
        "the photo store": photo(noise=1),
        "the database": photo(),
    }
    with server.client() as client:
        for part, content in overflowing.items():
            for _ in range(10):
                receipts.send(client, photo()).raise_for_status()
            logged = server.log.count("File too large")
            server.limit(RLIMIT_FSIZE, 10_000)
            for _ in range(2):
                assert_refused(receipts.send(client, content), settings.home)
            assert server.log.count("File too large") == logged + 2, part
            receipts.assert_kept(client)
            server.limit(RLIMIT_FSIZE)
            assert receipts.send(client, content).status_code == 201
    server.kill()
    with start().client() as client:
        receipts.assert_kept(client)
    assert not list(settings.home.rglob("*.partial"))


def test_a_read_only_folder_is_named_while_serving_and_at_the_start(start, settings):
    server, receipts, home = start(privileged=False), Receipts(), settings.home
    with server.client() as client:
        receipts.send(client, photo())
        with read_only(home, *home.rglob("*")):
            assert_refused(receipts.send(client, photo()), home)
            assert f"{home} cannot be used: Permission denied" in server.log
        assert receipts.send(client, photo()).status_code == 201
    server.kill()
    for paths in ([home], [home, *home.rglob("*")]):
        with read_only(*paths):
            refusal = start(privileged=False).refusal()
        assert f"{home} cannot be used" in refusal and "Permission denied" in refusal
    with start().client() as client:
        receipts.assert_kept(client)
    assert "Traceback" not in server.log
