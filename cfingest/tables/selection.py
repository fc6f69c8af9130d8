"""The `series` setting: which of a table's series are kept, and under which names."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from cfingest.batch import SourceError
from cfingest.parsing.cells import fold
from cfingest.tables.naming import Identity
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import JOINER, is_change


def select(
    identities: Sequence[Identity], file_name: str, settings: TableSettings
) -> tuple[list[str | None], list[str]]:
    """The name of each series, or None if it is not wanted; and the wanted ones that the table lacks."""
    names: list[str | None] = [identity.name for identity in identities]
    if not settings.series:  # a row of changes is no price, where there is anything else
        prices = [
            None if any(map(is_change, identity.name.split(JOINER))) else identity.name
            for identity in identities
        ]
        return prices if any(prices) and not settings.value_columns else names, []
    if isinstance(settings.series, dict):
        wanted = [(new, label) for new, labels in settings.series.items() for label in labels]
    else:
        wanted = [("", label) for label in settings.series]
    whole = [{fold(identity.name), fold(identity.info.title or identity.name)} for identity in identities]
    for spellings, (_, info) in zip(whole, identities, strict=True):  # an item's code, name and specification
        spellings |= {fold(name) for name in (*info.former_names, f"{info.code}{JOINER}{info.title}")}
    parts = [set(map(fold, f"{name}{JOINER}{info.title or name}".split(JOINER))) for name, info in identities]
    chosen: list[str | None] = [None] * len(names)
    absent = {}
    for new, label in wanted:
        key = "*".join(map(fold, label.split("*")))
        pattern = re.sub(r"[\[?]", r"[\g<0>]", key)
        found = [index for index, spellings in enumerate(whole) if key in spellings]
        found = found or [index for index, spellings in enumerate(parts) if key in spellings]
        found = found or [
            i for i, texts in enumerate(whole) if any(fnmatchcase(text, pattern) for text in texts)
        ]
        if new and len(matched := list(dict.fromkeys(identities[index].name for index in found))) > 1:
            raise SourceError(
                f"{file_name}: {label!r} in `series` matches both {matched[0]!r} and {matched[1]!r};"
                " spell out one"
            )
        for index in found:
            chosen[index] = new or names[index]
        if not found:
            nearest = get_close_matches(label, [identity.name for identity in identities], 1, 0.0)
            absent[new or label] = f"{file_name} has no series {label!r}; the nearest is {nearest[0]!r}"
    failures = [message for name, message in absent.items() if name not in chosen]
    if not any(chosen):
        raise SourceError(failures[0])
    return chosen, failures
