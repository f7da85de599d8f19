"""A killed server, and a power cut."""

import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from clinic.accounts.roles import LOCAL_USER
from clinic.record.home import Record
from clinic.visits.history import VisitFilter, list_visits
from tests.clinic.scripted import photo, visit_of
from tests.faults.processes import PATIENCE
from tests.faults.receipts import Receipts

OFFICERS = 4


def test_after_twenty_kills_under_load_every_acknowledged_visit_is_there_once(start, settings):
    receipts, moments = Receipts(), random.Random(0)

    def keep_sending(server, photos, under_load):
        """Begins with the visit that got no answer last time, and returns the one that gets none now."""
        with server.client() as client:
            while True:
                try:
                    receipts.send(client, *photos).raise_for_status()
                except httpx.TransportError:
                    return photos
                under_load.set()
                photos = [photo() for _ in photos]

    unanswered = [[photo() for _ in range(1 + officer % 2)] for officer in range(OFFICERS)]
    with ThreadPoolExecutor(OFFICERS + 1) as threads:
        for kill in range(20):
            server, under_load = start(), threading.Event()
            officers = [threads.submit(keep_sending, server, photos, under_load) for photos in unanswered]
            try:
                assert under_load.wait(PATIENCE), server.log
                # A command that asks for the record makes the server checkpoint it, and later open it again.
                command = threads.submit(
                    lambda wanted: wanted and Record(settings).database.close(), kill % 2
                )
                time.sleep(moments.uniform(0, 0.25))
            finally:
                server.kill()
            command.result()
            unanswered = [officer.result() for officer in officers]

    with start().client() as client:
        for photos in unanswered:
            receipts.send(client, *photos).raise_for_status()
        receipts.assert_kept(client)
    assert len(receipts) >= 20 + OFFICERS


def test_photos_and_their_names_reach_the_disk_before_the_visit_is_committed(clinic, monkeypatch):
    """A kill leaves the system's cache to be written. A power cut does not."""
    record, sync, synced = clinic.record, os.fsync, []

    def note(descriptor):
        assert list_visits(record, LOCAL_USER, VisitFilter()).total == 0
        sync(descriptor)
        synced.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", note)
    folder = record.photos.path(visit_of(clinic, LOCAL_USER).photos[0].sha256).parent
    needed = [record.settings.home, record.photos.folder, folder, *folder.iterdir()]
    assert set(synced) == {path.stat().st_ino for path in needed}
    assert synced[-1] == folder.stat().st_ino
