"""One `[[publish]]` table of costcast.toml."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class PublishError(Exception):
    """A target could not be written. The message gives the cause and the remedy."""


class Target(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    kind: Literal["postgres", "parquet", "csv"]
    url: str = Field("", repr=False)
    schema_name: str = Field("costcast", alias="schema", min_length=1, max_length=63)
    path: str = ""
    series: tuple[str, ...] | None = Field(None, min_length=1)  # names, or patterns such as "rebar*"

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        if self.kind == "postgres" and (not self.url or self.path):
            raise ValueError('kind = "postgres" takes `url` and `schema`, and no `path`')
        if self.kind != "postgres" and (not self.path or self.model_fields_set & {"url", "schema_name"}):
            raise ValueError(f'kind = "{self.kind}" takes `path`, a folder, and no `url` or `schema`')
        return self

    @property
    def label(self) -> str:
        """For messages, so without the URL."""
        if self.kind == "postgres":
            return f"PostgreSQL schema {self.schema_name}"
        return f"{self.kind} files in {self.path}"


def check_owner(owner: str, project: str) -> None:
    if owner != project:
        raise PublishError(
            f"the project '{owner}' publishes there. Choose another place or, if this is that project, "
            f'set name = "{owner}" in costcast.toml'
        )
