"""The jobs step: price each `[[job]]` whose inputs have changed, and watch its budget."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from cfreport.wording import counted, figure
from flows.alerts.outbox import Condition, reconcile
from flows.project.checkpoint import digest
from flows.project.contracts import JobSettings, JobVersion, read_file
from flows.project.errors import UsageError, one_line
from flows.project.folder import BILLS
from flows.project.run import Run
from flows.steps.publish import update_snapshot
from warehouse import blobs
from warehouse.alerts import open_alerts
from warehouse.jobs import follow_settings, last_pricing, newest_pricings, track_job, tracked_jobs
from warehouse.snapshot import SNAPSHOT

if TYPE_CHECKING:
    from flows.pricing.market import PriceBook

# The chances of going over budget at which the alert opens and resolves. The gap keeps it from flapping.
OPENS, RESOLVES = 0.5, 0.4


def price_jobs(run: Run) -> None:
    settings, today = run.settings, run.moment.date()
    terms = [clause.model_dump_json() for clause in settings.clause.values()]
    with run.db.transaction():
        follow_settings(
            run.db, jobs=[job.name for job in settings.job], clauses=[*settings.clause], terms=terms
        )
    shared = digest(run.data_digest(), run.checkpoint("forecast"), [*settings.clause], terms)
    tracked, priced, unchanged = {row.job: row for row in tracked_jobs(run.db)}, 0, 0
    with ExitStack() as stack:
        book = cache(lambda: _open_book(run, stack))
        for job in settings.job:
            inputs, last = "", tracked.get(job.name)
            try:
                version = _keep_files(run, job)
                inputs = digest(shared, job.model_dump(), version.bill_sha256, version.orders_sha256)
                if not last or last.inputs != inputs or (last.valid_until and last.valid_until <= today):
                    _price(run, book(), version, inputs)
                    priced += 1
                elif not last.error:
                    unchanged += 1
            except UsageError as error:
                with run.db.transaction():
                    track_job(run.db, job=job.name, inputs=inputs, valid_until=None, error=one_line(error))
    if priced:
        others = f"; {unchanged:,} unchanged" if unchanged else ""
        run.notes.append(f"priced {counted(priced, 'job')}{others}")
    failures = {
        row.job: f"job '{row.job}' could not be priced: {row.error}"
        for row in tracked_jobs(run.db)
        if row.error
    }
    run.problems.extend(failures.values())
    conditions = [Condition("job", name, "warning", text, False) for name, text in failures.items()]
    with run.db.transaction():
        reconcile(run, ["budget", "job"], [*conditions, *_over_budget(run)])


def _keep_files(run: Run, job: JobSettings) -> JobVersion:
    root, kept = run.project.root, run.project.state / BILLS
    bill, orders = (
        read_file(job.bill_path(root)),
        None if (path := job.orders_path(root)) is None else read_file(path),
    )
    return JobVersion(
        job, bill, blobs.keep(kept, bill), orders, None if orders is None else blobs.keep(kept, orders)
    )


def _open_book(run: Run, stack: ExitStack) -> "PriceBook":
    """A draft of this run's snapshot, so that a job is priced just as `basket` will price its bill."""
    from flows.pricing.basket import open_book

    draft = Path(stack.enter_context(TemporaryDirectory(prefix="costcast-"))) / SNAPSHOT
    update_snapshot(run, draft)
    return stack.enter_context(open_book(draft))


def _price(run: Run, book: "PriceBook", version: JobVersion, inputs: str) -> None:
    from flows.pricing.jobs import price_job

    name, kept, before = version.job.name, run.project.state / BILLS, None
    if last := last_pricing(run.db, job=name):
        bill = blobs.read(kept, last.bill_sha256)
        orders = blobs.read(kept, last.orders_sha256) if last.orders_sha256 else None
        if bill and (orders is not None or not last.orders_sha256):
            job = JobSettings.model_validate_json(last.settings)
            before = JobVersion(job, bill, last.bill_sha256, orders, last.orders_sha256)
    with run.db.transaction():
        valid_until = price_job(run.db, book, version, before, run.settings.clause)
        track_job(run.db, job=name, inputs=inputs, valid_until=valid_until, error=None)


def _over_budget(run: Run) -> Iterator[Condition]:
    is_open = {alert["subject"] for alert in open_alerts(run.db) if alert["kind"] == "budget"}
    for pricing in newest_pricings(run.db):
        if pricing.chance_over_budget > (RESOLVES if pricing.job in is_open else OPENS):
            recovered = (
                f" Clauses recover {figure(pricing.recovered_p50)} at P50." if pricing.recovered_p50 else ""
            )
            message = (
                f"{pricing.job} will probably go over its budget of {figure(pricing.budget)}: the chance is "
                f"{pricing.chance_over_budget:.0%}, with P50 {figure(pricing.p50)} and P80 "
                f"{figure(pricing.p80)}.{recovered} The report has the causes and the largest open risks."
            )
            yield Condition("budget", pricing.job, "warning", message, is_about_series=False)
