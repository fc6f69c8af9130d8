"""What a crawl needs from a site: its robots.txt, and each page's links, title and release time."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from urllib.parse import urldefrag, urljoin, urlsplit
from zoneinfo import ZoneInfo

from bs4 import BeautifulSoup
from protego import Protego

from cfingest.batch import SourceError
from cfingest.http.client import PRODUCT, Client
from cfingest.http.failures import UnavailableError
from cfingest.http.replies import Reply, status_text
from cfingest.parsing.titles import find_period
from cfingest.secrets import show_address
from cfingest.sources.web_settings import Step

POSTING_DATE = re.compile(r"^\W{0,3}\d{4}[-/.]\d\d[-/.]\d\d|\d{4}[-/.]\d\d[-/.]\d\d\W{0,3}$")
MAX_ROBOTS_CHARACTERS = 512_000  # RFC 9309, 2.5
STAMP = re.compile(
    r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[T\s]*(\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?))?"
)


@dataclass(frozen=True)
class Link:
    url: str = field(repr=False)
    title: str = ""

    @property
    def address(self) -> str:
        return show_address(self.url)

    @property
    def id(self) -> str:
        """What a source's memory knows it by. The address may hold a key that was typed into it."""
        return hashlib.sha256(self.address.encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Page:
    reply: Reply

    @cached_property
    def soup(self) -> BeautifulSoup:
        return BeautifulSoup(self.reply.content, "lxml", from_encoding=self.reply.charset)

    @property
    def title(self) -> str:
        return self.soup.title.get_text().strip() if self.soup.title else ""

    def links(self, step: Step) -> list[Link]:
        """The links that a step picks, each once, in the page's order."""
        base = self.soup.select_one("base[href]")
        start = (_resolve(self.reply.url, str(base["href"])) if base else None) or self.reply.url
        links: dict[str, Link] = {}
        for element in self.soup.select(step.select):
            for anchor in [element] if element.has_attr("href") else element.select("a[href]"):
                url = _resolve(start, str(anchor["href"]))
                if url is None or (url in links and links[url].title):
                    continue
                # Lists cut long link texts short and keep the whole in `title`.
                texts = [" ".join(str(text).split()) for text in (anchor.get("title", ""), anchor.get_text())]
                is_wanted = step.pattern is None or any(map(step.pattern.search, [url, *texts]))
                if is_wanted and not (step.exclude and any(map(step.exclude.search, [url, *texts]))):
                    links[url] = Link(url, max(map(_without_posting_date, texts), key=len))
        return list(links.values())[: step.limit]

    def published(self, selector: str, zone: ZoneInfo) -> datetime | None:
        """The release time that an element states, in UTC. A date alone counts from that day's end."""
        element = self.soup.select_one(selector)
        if element is None:
            return None
        text = str(element.get("content") or element.get("datetime") or element.get_text())
        stamp = STAMP.search(text)
        try:
            if stamp is None:
                raise ValueError
            year, month, day = map(int, stamp.group(1, 2, 3))
            moment = datetime.fromisoformat(f"{year}-{month:02}-{day:02}T{stamp[4] or '23:59'}")
        except ValueError:
            raise self.reply.error(f"{text[:40]!r} is not a year-first date; correct `published`") from None
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).replace(tzinfo=None)


@dataclass
class Robots:
    """RFC 9309: a missing robots.txt allows everything, and one that cannot be reached allows nothing."""

    client: Client
    rules: dict[str, Protego] = field(default_factory=dict)

    def check(self, url: str) -> None:
        place = urljoin(url, "/robots.txt")
        if place not in self.rules:
            self.rules[place] = Protego.parse(self._download(place)[:MAX_ROBOTS_CHARACTERS])
            self.client.pause = max(self.client.pause, self.rules[place].crawl_delay(PRODUCT) or 0)
        if not self.rules[place].can_fetch(url, PRODUCT):
            raise SourceError(f"{show_address(url)}: the site's robots.txt forbids fetching this")

    def _download(self, place: str) -> str:
        # The file may redirect to any host (2.3.1.2).
        client = replace(self.client, admit=lambda url: None)
        try:
            reply = client.request("GET", place)
        except UnavailableError:
            raise
        except SourceError:  # redirects that lead nowhere count as a missing file
            return ""
        if reply.status >= 500:
            raise UnavailableError(f"{reply.address}: {status_text(reply.status)}, so nothing may be fetched")
        return reply.text if reply.status == 200 else ""


def _without_posting_date(text: str) -> str:
    """Lists print the day of posting beside a title, which must not outrank the month in the title."""
    rest = POSTING_DATE.sub("", text)
    period = find_period(rest)
    return rest if period and period[1] != "year" else text


def _resolve(base: str, href: str) -> str | None:
    try:
        url = urldefrag(urljoin(base, href.strip())).url
        return url if urlsplit(url).scheme in ("http", "https") else None
    except ValueError:
        return None
