"""One visit of a `web` source: list pages, their entries, and the documents that hold the tables."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Any
from urllib.parse import unquote, urljoin

import pandas as pd

from cfingest.batch import Batch, Context, SourceError
from cfingest.http.client import Client
from cfingest.http.failures import raise_first, read_each
from cfingest.http.replies import Reply
from cfingest.parsing.titles import find_period
from cfingest.secrets import expand_url
from cfingest.sources.pages import Link, Page, Robots
from cfingest.sources.web_settings import Step, WebSettings
from cfingest.tables.reader import merge, read_table


class Crawl:
    """An entry is a link on the list. It leads to documents: itself, or what the further steps find.

    The memory holds each finished entry's title and documents, and each document's validators and periods.
    """

    def __init__(self, source: WebSettings, client: Client, context: Context) -> None:
        self.source, self.client, self.context = source, client, context
        self.entries: dict[str, dict[str, Any]] = context.memory.setdefault("entries", {})
        self.documents: dict[str, dict[str, Any]] = context.memory.setdefault("documents", {})
        self.newest = max(map(self._last_period, self.entries), default="")
        self.batches: dict[str, Batch] = {}
        self.most_links = 1 if context.is_trial else None  # to follow from any page
        self.robots = Robots(client)
        client.admit = self._admit

    def run(self) -> Batch | None:
        failures = read_each(islice(self._due_entries(), self.most_links), self._read_entry)
        self.context.memory["is_complete"] = not failures
        if not self.batches:
            raise_first(failures)
            return None
        is_one_document = not self.source.is_paged and all(step.limit == 1 for step in self.source.follow)
        batches = {address: self._drop_superseded(batch) for address, batch in self.batches.items()}
        batch = merge(batches, "span" if is_one_document else "part")
        return replace(batch, failures=[*batch.failures, *map(str, failures)])

    def _admit(self, url: str) -> None:
        self.source.check_host(url)
        self.robots.check(url)

    def _due_entries(self) -> Iterator[Link]:
        if not self.source.follow:
            yield Link(self.source.home)
            return
        listed: set[str] = set()
        has_passed_newest = False
        for page in self._list_pages():
            links = [link for link in page.links(self.source.follow[0]) if link.id not in listed]
            listed.update(link.id for link in links)
            due = [link for link in links if self._is_due(link)]
            yield from due
            if links and not due and has_passed_newest and self.context.memory.get("is_complete"):
                return
            has_passed_newest |= any(self._last_period(link.id) == self.newest for link in links)
        if not listed:
            raise SourceError(f"{Link(self.source.home).address}: {_no_link(1)}")

    def _list_pages(self) -> Iterator[Page]:
        source = self.source
        url: str | None = source.home
        seen: set[frozenset[str]] = set()
        while url:
            reply = self.client.request("GET", url)
            if seen and source.page_url and reply.status in (404, 410):
                return
            page = Page(reply.check())
            if not page.links(source.follow[0]):
                reply.check_not_challenge()
            # Past its end, a list may repeat its last page, or come without entries.
            page_links = frozenset(link.url for link in page.links(Step()))
            if page_links in seen:
                return
            if len(seen) == source.max_pages:
                raise reply.error(f"the list has more than {source.max_pages} pages; raise `max_pages`")
            yield page
            if source.page_url:
                number = str(source.second_page + len(seen))
                url = urljoin(source.home, expand_url(source.page_url).replace("{page}", number))
            else:
                following = page.links(Step(select=source.next_page)) if source.next_page else []
                url = following[0].url if following else None
            seen.add(page_links)

    def _last_period(self, entry: str) -> str:
        documents = self.entries.get(entry, {}).get("documents", ())
        return max((self.documents[document]["last"] for document in documents), default="")

    def _is_due(self, link: Link) -> bool:
        """New and retitled entries, recent ones (which get corrected), and files that grow in place."""
        entry = self.entries.get(link.id)
        if entry is None or entry["title"] != link.title:
            return True
        age = date.fromisoformat(self.newest) - date.fromisoformat(self._last_period(link.id))
        has_history = any(self.documents[document]["series"] for document in entry["documents"])
        return age <= timedelta(self.source.recheck_days) or (has_history and not find_period(link.title))

    def _read_entry(self, link: Link) -> None:
        self.entries.pop(link.id, None)
        documents = self._follow(link, 1, (link.title,), None)
        self.entries[link.id] = {"title": link.title, "documents": documents}

    def _follow(
        self, link: Link, depth: int, titles: tuple[str, ...], published: datetime | None
    ) -> list[str]:
        """Read the documents that a link leads to, and return their ids."""
        if depth >= len(self.source.follow):
            self._read_document(link, titles, published)
            return [link.id]
        page = Page(self.client.request("GET", link.url).check())
        links = page.links(self.source.follow[depth])
        if not links:
            raise page.reply.error(_no_link(depth + 1))
        published = self._published(page.reply) or published
        return [
            document
            for child in links[: self.most_links]
            for document in self._follow(child, depth + 1, (child.title, *titles, page.title), published)
        ]

    def _read_document(self, link: Link, titles: tuple[str, ...], published: datetime | None) -> None:
        known = self.documents.get(link.id)
        if link.address in self.batches:
            return
        reply = self.client.get_if_changed(link.url, known["validators"] if known else {})
        if reply is None:
            return
        batch = self._read_table(reply.check(), _dating_title(*titles, reply.file_name))
        published = self._published(reply) or published
        rows = batch.rows.assign(published=pd.Timestamp(published)) if published else batch.rows
        if known and rows["published"].nunique() == 1:
            rows = rows.assign(published=pd.NaT)  # a correction keeps the first date, but was not known then
        self.batches[link.address] = replace(batch, rows=rows.astype(batch.rows.dtypes))
        first, last = (f"{period:%Y-%m-%d}" for period in rows["period"].agg(["min", "max"]))
        self.documents[link.id] = {
            "validators": reply.validators,
            "first": first,
            "last": last,
            "series": sorted(batch.series) if first < last else [],  # only a history can restate another
        }

    def _read_table(self, reply: Reply, title: str | None) -> Batch:
        try:
            batch = read_table(reply.content, unquote(reply.address), self.source, title=title)
        except SourceError:
            reply.check_not_challenge()
            raise
        if batch.rows.empty:
            raise reply.error("the table has no values; check the layout with `costcast preview`")
        return batch

    def _published(self, reply: Reply) -> datetime | None:
        if self.source.published and reply.is_markup:
            return Page(reply).published(self.source.published, self.source.timezone)
        return None

    def _drop_superseded(self, batch: Batch) -> Batch:
        """Leave out the periods that a later edition restates, in whatever order the two were fetched."""
        rows = batch.rows
        last = f"{rows['period'].max():%Y-%m-%d}"
        for edition in self.documents.values():
            if edition["first"] <= last < edition["last"]:
                rows = rows[~(rows["series"].isin(edition["series"]) & (rows["period"] >= edition["first"]))]
        return replace(batch, rows=rows)


def _dating_title(*titles: str) -> str | None:
    """The nearest title that names a period. A year alone gives way to a month named further up."""
    dated = [(title, period[1]) for title in titles if (period := find_period(title))]
    return min(dated, key=lambda found: found[1] == "year")[0] if dated else None


def _no_link(step: int) -> str:
    return f"no link matches step {step} of `follow`; the page's layout may have changed"
