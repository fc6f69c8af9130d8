"""The settings of a `web` source: where to start, and which links to follow."""

import re
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from cfingest.sources.remote import Pause, RemoteSource, check_url
from cfingest.tables.settings import TableSettings


def _check_selector(selector: str) -> str:
    import soupsieve

    try:
        soupsieve.compile(selector)
    except (soupsieve.SelectorSyntaxError, NotImplementedError):
        raise ValueError(f"{selector!r} is not a CSS selector") from None
    return selector


Selector = Annotated[str, AfterValidator(_check_selector)]


class Step(BaseModel):
    """Which links of a page to follow. Patterns are searched in a link's address, text and title."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    select: Selector = "a[href]"
    pattern: re.Pattern[str] | None = None
    exclude: re.Pattern[str] | None = None
    limit: int | None = Field(default=None, ge=1)


class WebSettings(RemoteSource, TableSettings):
    url: str = Field(min_length=1)
    follow: tuple[Step, ...] = Field((), max_length=4)
    next_page: Selector | None = None
    page_url: str | None = Field(None, pattern=r"\{page\}")
    second_page: int = Field(2, ge=0)  # the number that `page_url` has on the list's second page
    max_pages: int = Field(200, ge=1, le=5000)
    recheck_days: int = Field(35, ge=0)
    published: Selector | None = None
    timezone: ZoneInfo = ZoneInfo("UTC")
    pause: Pause = 1

    @model_validator(mode="after")
    def _check_addresses(self) -> Self:
        check_url(self.url, self.base_url)
        if self.next_page and self.page_url:
            raise ValueError("give `next_page` or `page_url`, not both")
        if self.is_paged and not self.follow:
            raise ValueError("a paged list needs `follow`, to say which of its links to read")
        return self

    @property
    def is_paged(self) -> bool:
        return bool(self.next_page or self.page_url)

    @property
    def home(self) -> str:
        return self.address(self.url)
