"""What `leafclinic doctor` checks. Each returns a sentence, or raises InputError with the fault."""

import shutil
import tempfile
from pathlib import Path

import torch

from clinic.datasets.library import dataset_samples
from clinic.models.store import ModelStore
from clinic.record.home import Record, read_advice
from clinic.settings import Settings
from clinic.upkeep.photo_check import spare_files, visits_with_lost_photos
from engine.devices import pick_device
from engine.errors import InputError
from engine.pipeline import Engine

MIN_FREE_BYTES = 10**9
_VISITS_NAMED = 10


def check_device(device: str) -> str:
    chosen = pick_device(device)
    if chosen.type == "cuda":
        return f"{torch.cuda.get_device_name(chosen)}, with torch {torch.__version__}."
    return f"CPU, with torch {torch.__version__}. Threads: {torch.get_num_threads()}."


def check_weights(settings: Settings, device: str) -> str:
    """Loading compares the file with its checksum, and a blank photo shows that the networks run."""
    engine = Engine.load(ModelStore(settings.home).active_path, device)
    engine.try_out()
    return f"Model {engine.version} is whole and runs. It assesses {', '.join(engine.assessed_crops)}."


def check_advice(settings: Settings) -> str:
    return f"Labels with advice: {len(read_advice(settings).all())}."


def check_record(record: Record, read_all: bool) -> str:
    with record.database.read() as transaction:
        # DuckDB compares each block that it reads with the block's checksum.
        for table in transaction.column("SHOW TABLES") if read_all else []:
            transaction.execute(f"SELECT max(hash(COLUMNS(*))) FROM {table}")
        visits, accounts = (transaction.value(f"SELECT count(*) FROM {name}") for name in ("visits", "users"))
    return f"{record.database.path}. Visits: {visits:,}. Accounts: {accounts:,}."


def check_photos(record: Record, read_all: bool) -> str:
    if visits := visits_with_lost_photos(record, read_all):
        more = f" and {len(visits) - _VISITS_NAMED:,} more" if len(visits) > _VISITS_NAMED else ""
        raise InputError(
            f"visits with a missing or damaged photo: {', '.join(map(str, visits[:_VISITS_NAMED]))}{more}; "
            f"copy the files back into {record.photos.folder} from a backup"
        )
    spare = sum(1 for _ in spare_files(record))
    state = f"Every visit has its photos{', unchanged' if read_all else ''}."
    return f"{state} Files of no visit, which do no harm: {spare:,}." if spare else state


def check_datasets(record: Record) -> str:
    samples = dataset_samples(record)
    if damaged := sorted({sample.source for sample in samples if not sample.path.is_file()}):
        raise InputError(f"photos are missing from {', '.join(damaged)}; remove and add each again")
    return f"Photos for retraining: {len(samples):,}."


def check_disk(record: Record) -> str:
    """A backup needs room for a copy of the record."""
    home, needed = record.settings.home, MIN_FREE_BYTES + record.database.path.stat().st_size
    if (free := shutil.disk_usage(home).free) < needed:
        raise InputError(f"{free / 1e9:.1f} GB is free for {home}; keep at least {needed / 1e9:.1f} GB free")
    for folder in filter(Path.is_dir, (home, record.photos.folder)):
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"{folder} cannot be written: {error.strerror}") from None
    return f"{free / 1e9:,.1f} GB is free."
