"""Naming series with wildcards, as in `8021*`."""

from collections.abc import Collection
from fnmatch import fnmatchcase


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text


def matches(name: str, pattern: str) -> bool:
    """`*` stands for any text and `?` for one character. Brackets are common in names, so they are plain."""
    return fnmatchcase(name, pattern.replace("[", "[[]"))


def matching(pattern: str, names: Collection[str]) -> list[str]:
    """A series that is really called `200*100` is meant by that name, and no other."""
    return [pattern] if pattern in names else [name for name in names if matches(name, pattern)]
