"""Requests to a JSON service, followed through their pages to a list of records."""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

from cfingest.batch import SourceError
from cfingest.secrets import excerpt, expand

if TYPE_CHECKING:
    from cfingest.http.replies import Reply

PLACEHOLDER = re.compile(r"\{(\w+)\}")


def search(expression: str, data: Any) -> Any:
    import jmespath

    try:
        return jmespath.search(expression, data)
    except (ValueError, TypeError) as error:  # JMESPath's errors are ValueErrors
        raise SourceError(f"`{expression}` does not fit the reply: {excerpt(str(error))}") from None


def _check_expression(expression: str) -> str:
    import jmespath

    try:
        jmespath.compile(expression)
    except ValueError:
        raise ValueError(f"""{expression!r} is not JMESPath; quote an unusual name, as in '"1Y"'""") from None
    return expression


Expression = Annotated[str, AfterValidator(_check_expression)]


class Paging(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    parameter: str
    by: Literal["page", "offset", "cursor"] = "page"
    first_page: int = 1
    total: Expression | None = None  # how many records there are
    pages: Expression | None = None  # how many pages
    next: Expression | None = None  # the next page's cursor
    max_pages: int = Field(200, ge=1, le=5000)

    @model_validator(mode="after")
    def _check_cursor(self) -> Self:
        if (self.by == "cursor") != bool(self.next):
            raise ValueError('`next` and by = "cursor" go together')
        return self

    def position(self, pages: int, records: int, body: Any) -> Any:
        """The parameter's value after this many pages and records, of which `body` brought the last."""
        if self.next:
            return search(self.next, body) if pages else None
        return records if self.by == "offset" else self.first_page + pages

    def has_more(self, pages: int, records: int, body: Any) -> bool | None:
        """None if the service does not say."""
        for expression, count in ((self.total, records), (self.pages, pages)):
            if expression:
                if not str(stated := search(expression, body)).isdecimal():
                    raise SourceError(f"`{expression}` is not a count in the reply; correct `paging`")
                return count < int(stated)
        return bool(search(self.next, body)) if self.next else None


class Call(BaseModel):
    """One kind of request. Its texts may hold `${VARIABLE}`, `{today}` and the fields of earlier lists."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    url: str = Field(min_length=1)
    method: Literal["GET", "POST"] | None = None  # POST if there is a form or a body
    params: dict[str, str | int | float | bool] = Field(default_factory=dict)
    headers: dict[str, str] = Field(default_factory=dict)
    form: dict[str, str | int | float | bool] | None = None
    body: dict[str, JsonValue] | None = None
    records: Expression = "@"
    where: Expression | None = None
    paging: Paging | None = None

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if self.form is not None and self.body is not None:
            raise ValueError("give `form` or `body`, not both")
        return self

    def read_records(
        self, send: Callable[..., "Reply"], url: str, known: Mapping[str, Any], is_trial: bool
    ) -> list[Any]:
        """A trial ends at the first page that has a wanted record."""
        url = PLACEHOLDER.sub(
            lambda name: quote(str(known[name[1]]), "") if name[1] in known else name[0], url
        )
        paging = self.paging
        records: list[Any] = []
        wanted: list[Any] = []
        body = previous = None
        for pages in range(paging.max_pages if paging else 1):
            position = paging.position(pages, len(records), body) if paging else None
            reply = self._send(
                send, url, known, {paging.parameter: position} if paging and position is not None else {}
            )
            body = reply.check().json()
            found = search(self.records, body)
            if not isinstance(found, list):
                raise reply.error(
                    f"`{self.records}` finds no list in the reply, which begins {excerpt(reply.text)}"
                )
            records += found
            wanted += [record for record in found if not self.where or search(self.where, record)]
            has_more = paging.has_more(pages + 1, len(records), body) if paging else False
            if (has_more and not found) or (found and found == previous):
                raise reply.error(f"page {pages + 1} is empty or repeats the one before; correct `paging`")
            if has_more is False or not found or (is_trial and wanted):
                return wanted
            previous = found
        raise reply.error(f"there are more than {pages + 1} pages; ask for less, or raise `max_pages`")

    def _send(
        self, send: Callable[..., "Reply"], url: str, known: Mapping[str, Any], page: dict[str, Any]
    ) -> "Reply":
        options: dict[str, Any] = {
            "params": self.params,
            "headers": self.headers,
            "data": self.form,
            "json": self.body,
        }
        options = _fill(options, known)
        carrier = "data" if self.form is not None else "json" if self.body is not None else "params"
        options[carrier] |= page
        options["headers"] = {name: str(value) for name, value in options["headers"].items()}
        return send(self.method or ("GET" if carrier == "params" else "POST"), url, **options)


def _fill(template: Any, known: Mapping[str, Any]) -> Any:
    if isinstance(template, dict):
        return {key: _fill(value, known) for key, value in template.items()}
    if isinstance(template, list):
        return [_fill(value, known) for value in template]
    if not isinstance(template, str):
        return template
    if (whole := PLACEHOLDER.fullmatch(template)) and whole[1] in known:
        return known[whole[1]]  # a number stays one
    # Variables first: what a service sent must not be able to name one.
    return PLACEHOLDER.sub(lambda name: str(known.get(name[1], name[0])), expand(template))
