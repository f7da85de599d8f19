"""Twenty officers at once against a real server, on Linux: `python -m benchmarks.load [SECONDS]`."""

import itertools
import statistics
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.large_photos import at_the_limits
from benchmarks.serving import Answer, Server, post, serving, show
from benchmarks.speed import USUAL, photo_files
from clinic.accounts.credentials import create_token
from clinic.accounts.roles import LOCAL_USER, Role
from clinic.accounts.users import add_user
from clinic.record.home import Record
from clinic.settings import Settings
from engine.photos import read_photo
from engine.pipeline import Engine
from tests.faults.processes import cpu_seconds, megabytes

OFFICERS = 20
BUSY = 503


def python_rate(engine: Engine, photos: list[bytes], seconds: float) -> float:
    """Photos a second from file bytes, once warm."""
    for photo in photos[:3]:
        engine.diagnose(read_photo(photo))
    started, done = time.perf_counter(), 0
    while time.perf_counter() < started + seconds:
        for photo in photos:
            engine.diagnose(read_photo(photo))
        done += len(photos)
    return done / (time.perf_counter() - started)


def enrol_officers(settings: Settings) -> list[str]:
    """Their tokens."""
    with Record(settings) as record:
        users = [
            add_user(record, LOCAL_USER, f"officer{number}", Role.OFFICER, "only a benchmark")
            for number in range(OFFICERS)
        ]
        return [create_token(record, user, "benchmark") for user in users]


def at_once(server: Server, tokens: list[str], photos: Iterable[bytes], seconds: float) -> list[Answer]:
    """Each officer sends a visit, and the next as soon as it is answered, until the time is up."""
    endless, deadline = itertools.cycle(photos), time.perf_counter() + seconds

    def officer(token: str) -> list[Answer]:
        answers = [post(server, "/visits", next(endless), token)]
        while time.perf_counter() < deadline:
            answers.append(post(server, "/visits", next(endless), token))
        return answers

    with ThreadPoolExecutor(len(tokens)) as officers:
        return list(itertools.chain.from_iterable(officers.map(officer, tokens)))


def usual_load(
    server: Server, tokens: list[str], photos: list[bytes], seconds: float, rate: float
) -> list[Answer]:
    print(f"\n{OFFICERS} officers for {seconds:.0f} s, each visit a {USUAL}")
    started, own, servers = time.perf_counter(), time.process_time(), cpu_seconds(server.pid)
    answers = at_once(server, tokens, photos, seconds)
    visits = sum(answer.status == 201 for answer in answers) / (time.perf_counter() - started)
    share = visits / rate
    show("Visits a second", f"{visits:.1f}, {share:.0%} of Python's {rate:.1f}", "≥ 70%", share >= 0.7)
    own, servers = time.process_time() - own, cpu_seconds(server.pid) - servers
    each = 1000 / len(answers)
    show("Processor time a visit", f"{each * servers:.0f} ms, and {each * own:.1f} ms to send it")
    show_health(server, answers)
    return answers


def huge_load(server: Server, tokens: list[str], photos: dict[str, bytes], seconds: float) -> list[Answer]:
    sizes = ", ".join(f"{name} ({len(photo) / 10**6:.0f} MB)" for name, photo in photos.items())
    print(f"\n{OFFICERS} officers for {seconds:.0f} s with 100 MP photos: {sizes}")
    answers = at_once(
        server, tokens, [each for other in photos.values() for each in (photos["PNG"], other)], seconds
    )
    show_health(server, answers)
    return answers


def overload(server: Server, tokens: list[str], photos: list[bytes], queue_limit: int) -> list[Answer]:
    print(f"\n{3 * queue_limit} visits at the same moment, with room for {queue_limit}")
    answers = at_once(server, [tokens[0]] * 3 * queue_limit, photos, 0)
    waits = [answer.seconds for answer in answers if answer.status == BUSY]
    figure = f"{describe(waits)}, of {len(waits)}" if waits else "never"
    show('Time to "busy"', figure, "≤ 1 s", bool(waits) and max(waits) <= 1)
    show_health(server, [answer for answer in answers if answer.status != BUSY])
    return answers


def describe(waits: list[float]) -> str:
    return f"median {statistics.median(waits):.2f} s, longest {max(waits):.2f} s"


def show_health(server: Server, answers: list[Answer]) -> None:
    errors, peak = [answer for answer in answers if answer.status != 201], megabytes(server.pid) / 1000
    show("Time to an answer", describe([answer.seconds for answer in answers]))
    show("Errors", f"{len(errors)} of {len(answers)}", "none", not errors)
    for complaint in {f"{answer.status} {answer.body.decode()}" for answer in errors}:
        print(f"    {complaint}")
    show("Peak memory since the start", f"{peak:.2f} GB", "< 2.5 GB", peak < 2.5)


def show_lost(settings: Settings, answers: list[Answer]) -> None:
    print("\nAfter kill -9")
    recorded = {answer.json()["id"]: answer.sent for answer in answers if answer.status == 201}
    with Record(settings) as record, record.database.read() as transaction:
        rows = transaction.rows("SELECT visit_id, sha256 FROM photos JOIN visits ON visit_id = visits.id")
    paths = {row["visit_id"]: record.photos.path(row["sha256"]) for row in rows}
    lost = sum(
        not (visit in paths and paths[visit].is_file() and paths[visit].read_bytes() == b"".join(sent))
        for visit, sent in recorded.items()
    )
    show("Lost visits or photos", f"{lost} of {len(recorded)}", "none", not lost)


def main(
    seconds: Annotated[float, typer.Argument(help="Huge photos get a fifth as long again.")] = 300,
) -> None:
    photos = photo_files()[USUAL]
    huge = at_the_limits(photos[0])
    # This also compiles the networks, so that the server's start is not a first run.
    rate = python_rate(Engine.load(), photos, seconds / 10)
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=Path(home))
        tokens, started = enrol_officers(settings), time.perf_counter()
        with serving(settings.home) as server:
            answers = [post(server, "/visits", photos[0], tokens[0])]
            taken = time.perf_counter() - started
            print("\nleafclinic serve")
            show(
                "Start to first answer", f"{taken:.1f} s", "≤ 10 s", taken <= 10 and answers[0].status == 201
            )
            answers += usual_load(server, tokens, photos, seconds, rate)
            answers += huge_load(server, tokens, huge, seconds / 5)
            answers += overload(server, tokens, photos, settings.queue_limit)
        show_lost(settings, answers)


if __name__ == "__main__":
    typer.run(main)
