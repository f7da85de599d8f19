import contextlib
import errno
import gzip
import io
import json
import random
import sqlite3
import tarfile
import threading
import tracemalloc

import pytest
from filelock import FileLock

from clinic.accounts.roles import LOCAL_USER
from clinic.record.home import Record
from clinic.record.photo_store import Size, content_hash
from clinic.service import Clinic
from clinic.settings import Settings
from clinic.upkeep import archive, backup
from clinic.upkeep.archive import MANIFEST, ArchiveWriter
from clinic.upkeep.backup import back_up
from clinic.upkeep.photo_check import spare_files, visits_with_lost_photos
from clinic.upkeep.restore import restore_backup
from clinic.visits.changes import delete_visit
from engine.errors import InputError
from tests.clinic.fixtures import PASSWORD
from tests.clinic.scripted import ScriptedEngine, photo, visit_of

KEPT = (
    "settings.toml",
    "boundaries.geojson",
    "advice/sources.txt",
    "models/0123456789ab.safetensors",
    "datasets/Café leaves/photos/" + "long " * 30 + ".jpg",
    "label-studio/connection.json",
    "label-studio/data/.env",
)
LEFT_OUT = (
    "incoming/ama/photo",
    "temporary/upload",
    "label-studio/environment/bin/python",
    "label-studio/server.log",
    "datasets/.upload/1.jpg",
    "models/.new.partial",
    ".backup/record.duckdb",
    "lost+found/#12",
)


@pytest.fixture
def new_home(tmp_path):
    return Settings(home=tmp_path / "it's new")


@pytest.fixture
def made(clinic, tmp_path):
    visit_of(clinic, LOCAL_USER)
    return back_up(clinic.record, tmp_path).path


def tables(record):
    with record.database.read() as transaction:
        names = transaction.column("SHOW TABLES")
        return {name: transaction.rows(f"SELECT * FROM {name} ORDER BY 1") for name in names}


def repacked(path, change):
    """The backup with a good checksum, after `change` has had its files by name."""
    with tarfile.open(path) as tar:
        files = {entry.name: tar.extractfile(entry).read() for entry in tar}
    change(files)
    with tarfile.open(path, "w:gz", compresslevel=0) as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return path


def assert_refused(path, settings, cause):
    with pytest.raises(InputError, match=cause):
        restore_backup(path, settings)
    assert list(settings.home.iterdir()) == []


def test_a_restored_home_has_the_same_rows_and_files_and_can_be_used(clinic, staff, tmp_path, new_home):
    home, shared = clinic.record.settings.home, photo()
    last = [visit_of(clinic, staff["ama"], shared, "rust", farm=f"Farm {n}") for n in range(6)][-1]
    delete_visit(clinic.record, LOCAL_USER, last.id)
    for name in KEPT + LEFT_OUT:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(name)

    made = back_up(clinic.record, tmp_path)
    assert (made.visits, made.missing_photos, made.path.stat().st_mode & 0o777) == (5, 0, 0o600)
    assert restore_backup(made.path, new_home).visits == 5

    assert [(new_home.home / name).read_text() for name in KEPT] == list(KEPT)
    assert (new_home.home / "label-studio/connection.json").stat().st_mode & 0o777 == 0o600
    assert [name for name in LEFT_OUT if (new_home.home / name).exists()] == []
    with Record(new_home) as restored:
        assert tables(restored) == tables(clinic.record)
        assert visits_with_lost_photos(restored, read_all=True) == []
        again = Clinic(restored, ScriptedEngine())
        # Not even a deleted visit's number is given out again.
        assert visit_of(again, again.passwords.sign_in("ama", PASSWORD, "here")).id == last.id + 1
        assert back_up(restored, tmp_path / "second.tar.gz").visits == 6


def test_label_studios_database_is_copied_whole_while_it_is_open(record, tmp_path, new_home):
    name = "label-studio/data/label_studio.sqlite3"
    (record.settings.home / name).parent.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(record.settings.home / name)) as live:
        live.executescript("PRAGMA journal_mode = WAL; CREATE TABLE tasks AS SELECT 'saved' AS state")
        live.execute("INSERT INTO tasks VALUES ('not committed')")
        restore_backup(back_up(record, tmp_path).path, new_home)
    with contextlib.closing(sqlite3.connect(new_home.home / name)) as restored:
        assert restored.execute("SELECT * FROM tasks").fetchall() == [("saved",)]


def test_visits_come_and_go_while_the_backup_is_written(clinic, settings, tmp_path, new_home, monkeypatch):
    """Before each photo is stored, the server changes a visit. It could not if the backup held the record."""
    monkeypatch.setattr(backup, "_PHOTOS_PER_ROUND", 6)
    chance, pool = random.Random(0), [photo() for _ in range(20)]
    visits = [visit_of(clinic, LOCAL_USER, content).id for content in pool[:12]]
    states, add = [], ArchiveWriter.add

    def change_then_add(self, folder, path):
        if path.suffix == "":
            if len(states) % 2:
                visits.append(visit_of(clinic, LOCAL_USER, chance.choice(pool), farm=str(len(states))).id)
            else:
                delete_visit(clinic.record, LOCAL_USER, visits.pop(chance.randrange(len(visits))))
            states.append(list(visits))
        return add(self, folder, path)

    monkeypatch.setattr(ArchiveWriter, "add", change_then_add)
    with Record(settings) as borrowed:
        made = back_up(borrowed, tmp_path)
    assert made.missing_photos == 0
    restore_backup(made.path, new_home)
    with Record(new_home) as restored:
        assert [row["id"] for row in tables(restored)["visits"]] in states[5:]
        assert visits_with_lost_photos(restored, read_all=True) == []
        assert list(spare_files(restored)) == []


def test_a_visit_cannot_go_between_its_photo_and_its_row(clinic, tmp_path, new_home, monkeypatch):
    visit, copy_record = visit_of(clinic, LOCAL_USER), backup._copy_record
    deleting = threading.Thread(target=delete_visit, args=[clinic.record, LOCAL_USER, visit.id])

    def delete_then_copy(*arguments):
        deleting.start()
        deleting.join(0.3)
        assert deleting.is_alive()
        copy_record(*arguments)

    monkeypatch.setattr(backup, "_copy_record", delete_then_copy)
    made = back_up(clinic.record, tmp_path)
    deleting.join()
    assert restore_backup(made.path, new_home).visits == 1
    with Record(new_home) as restored:
        assert visits_with_lost_photos(restored) == []


def test_half_a_dataset_is_never_backed_up(record, tmp_path, monkeypatch):
    dataset, add = record.settings.home / "datasets/beans", ArchiveWriter.add
    dataset.mkdir(parents=True)
    for name in ("1.jpg", "2.jpg"):
        (dataset / name).touch()

    def add_then_remove(self, folder, path):
        add(self, folder, path)
        if path.parent == dataset:
            dataset.rename(dataset.with_name(".unfinished"))

    monkeypatch.setattr(ArchiveWriter, "add", add_then_remove)
    with pytest.raises(InputError, match="dataset was added or removed meanwhile"):
        back_up(record, tmp_path)
    assert not list(tmp_path.glob("leafclinic-*"))


def test_a_lost_photo_is_counted_and_does_not_stop_the_backup(clinic, tmp_path):
    for number in range(8):
        visit = visit_of(clinic, LOCAL_USER)
        if number in (0, 7):
            clinic.record.photos.remove(visit.photos[0].sha256)
    assert back_up(clinic.record, tmp_path)[1:] == (8, 2)


def test_memory_does_not_grow_with_the_size_or_number_of_files(tmp_path):
    (tmp_path / "large").write_bytes(bytes(30 * 2**20))
    (tmp_path / "small").write_bytes(b"leaf")

    def peak(name, copies):
        tracemalloc.start()
        with archive.writing(tmp_path / f"{name}{copies}") as writer:
            for _ in range(copies):
                writer.add(tmp_path, tmp_path / name)
        archive.unpack(tmp_path / f"{name}{copies}", tmp_path / "out")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak("large", 1) < 8 * 2**20
    assert peak("small", 1000) < peak("small", 100) + 100_000


def test_a_full_backup_drive_leaves_nothing_behind(clinic, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    visit_of(clinic, LOCAL_USER)
    (tmp_path / "drive").mkdir()
    monkeypatch.setattr(ArchiveWriter, "add", full)
    with pytest.raises(InputError, match=r"no backup was made: .*drive: No space left"):
        back_up(clinic.record, tmp_path / "drive")
    assert list((tmp_path / "drive").iterdir()) == []
    assert not (clinic.record.settings.home / ".backup").exists()
    assert visit_of(clinic, LOCAL_USER).id == 2


@pytest.mark.parametrize(
    ("destination", "cause"),
    [
        ("unplugged", "neither a folder that exists"),
        ("unplugged/new.tar.gz", "No such file"),
        ("old.tar.gz", "replaces nothing"),
        ("home", "would be lost with it"),
    ],
)
def test_a_wrong_destination_is_refused(record, tmp_path, destination, cause):
    (tmp_path / "old.tar.gz").write_text("last week")
    with pytest.raises(InputError, match=cause):
        back_up(record, tmp_path / destination)
    assert (tmp_path / "old.tar.gz").read_text() == "last week"


def test_one_backup_runs_at_a_time(record, tmp_path):
    with FileLock(record.settings.home / "backup.lock"), pytest.raises(InputError, match="another backup"):
        back_up(record, tmp_path)


def test_a_home_in_use_is_not_restored_over(made, clinic, settings):
    visit_of(clinic, LOCAL_USER)
    with pytest.raises(InputError, match="is not empty"):
        restore_backup(made, settings)
    assert len(tables(clinic.record)["visits"]) == 2


def test_a_restore_that_was_killed_can_be_run_again(made, new_home):
    (new_home.home / ".restoring").mkdir(parents=True)
    (new_home.home / ".restoring/half").touch()
    assert restore_backup(made, new_home).visits == 1
    assert not list(new_home.home.rglob("half"))


def test_a_changed_byte_or_a_missing_end_is_found_anywhere(made, new_home):
    whole, chance = made.read_bytes(), random.Random(0)
    # Gzip's header, of ten bytes, holds nothing that is restored.
    places = [*range(10, 20), *chance.sample(range(20, 20_000), 25), *chance.sample(range(len(whole)), 10)]
    for place in [*places, len(whole) - 6, len(whole) - 1]:
        changed = bytearray(whole)
        changed[place] ^= 1
        for content in (changed, whole[:place]):
            made.write_bytes(content)
            assert_refused(made, new_home, "damaged")


@pytest.mark.parametrize(
    "content", [b"", b"PK\x03\x04 a zip", gzip.compress(b"no tar")], ids=["empty", "zip", "gz"]
)
def test_another_kind_of_file_is_refused(tmp_path, new_home, content):
    (tmp_path / "file").write_bytes(content)
    assert_refused(tmp_path / "file", new_home, "not a Leafclinic backup")


def test_a_compressed_bomb_is_refused_before_it_is_written(made, new_home):
    repacked(made, lambda files: files.update(bomb=bytes(2**24)))
    made.write_bytes(gzip.compress(gzip.decompress(made.read_bytes()), 1))
    assert_refused(made, new_home, "shorter than its contents")


def test_nothing_is_written_outside_the_home(made, new_home, tmp_path):
    whole = made.read_bytes()
    for extra, cause in [
        ({"../../outside": b"x"}, "outside the home"),
        ({str(tmp_path / "outside"): b"x"}, "outside the home"),
        ({"link": str(tmp_path), "link/outside": b"x"}, "not a plain file"),
    ]:
        made.write_bytes(whole)
        assert_refused(repacked(made, lambda files, extra=extra: files.update(extra)), new_home, cause)
        assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize(
    ("name", "cause"), [(MANIFEST, "not a Leafclinic backup"), ("record.duckdb", "no record")]
)
def test_a_backup_without_a_part_is_refused(made, new_home, name, cause):
    assert_refused(repacked(made, lambda files: files.pop(name)), new_home, cause)


def test_a_backup_from_a_newer_release_is_refused(made, new_home):
    def raise_release(files):
        files[MANIFEST] = json.dumps(json.loads(files[MANIFEST]) | {"release": "99.0"}).encode()

    assert_refused(repacked(made, raise_release), new_home, r"newer release \(99.0")


def test_lost_changed_and_spare_photos_are_told_apart(clinic):
    record = clinic.record
    _, gone, no_preview, changed = (visit_of(clinic, LOCAL_USER) for _ in range(4))
    record.photos.path(gone.photos[0].sha256).unlink()
    record.photos.path(no_preview.photos[0].sha256, Size.PREVIEW).write_bytes(b"")
    record.photos.path(changed.photos[0].sha256).write_bytes(photo())
    record.photos.put(content_hash(b"spare"), {Size.ORIGINAL: b"spare"})
    assert visits_with_lost_photos(record) == [gone.id, no_preview.id]
    assert visits_with_lost_photos(record, read_all=True) == [gone.id, no_preview.id, changed.id]
    assert [path.read_bytes() for path in spare_files(record)] == [b"spare"]
