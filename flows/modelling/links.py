"""What the settings and the catalog say of each series, with wildcards spelled out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from cfingest.names import matching
from cfmodels.series import Kinds
from flows.project.errors import UsageError
from flows.project.folder import SETTINGS
from flows.project.settings import Settings, describe_cycle
from warehouse.derived import CatalogEntry
from warehouse.following import Description

CODE_GROUP = 4  # the first digits of a bulletin's code name the kind of material


def series_fields(
    settings: Settings, catalog: Mapping[str, CatalogEntry], described: Iterable[Description]
) -> dict[str, dict[str, Any]]:
    """For each series, the fields of `Series` that do not come from its values."""
    spelled = cache(lambda pattern: matching(pattern, catalog) or [pattern])
    fields: dict[str, dict[str, Any]] = {}
    for row in described:
        name, chosen, material = row.series, settings.of(row.series, catalog), catalog[row.series]["material"]
        follows: dict[str, float] = defaultdict(float)
        for pattern, share in chosen.follows.items():
            for index in (indexes := [other for other in spelled(pattern) if other != name]):
                follows[index] += share / len(indexes)
        fields[name] = {
            **{
                link: tuple(
                    dict.fromkeys(n for text in getattr(chosen, link) for n in spelled(text) if n != name)
                )
                for link in ("inputs", "indicators", "drivers")
            },
            "models": chosen.models or settings.models,
            "follows": tuple(follows.items()) or (((material, 1.0),) if material else ()),
            "is_supplier": bool(material) and not follows,
            "kinds": _kinds(catalog[name]["title"] or name, row),
        }
    needs = {name: [index for index, _ in own["follows"]] for name, own in fields.items() if own["follows"]}
    for name, entry in catalog.items():
        if entry["material"]:
            needs.setdefault(name, []).append(entry["material"])
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        raise UsageError(f"{SETTINGS}: {describe_cycle(error)}") from None
    return fields


def _kinds(title: str, row: Description) -> Kinds:
    material = re.split(r" \| |\s*[(（]", title)[0]
    return Kinds(
        material, row.code[:CODE_GROUP] if row.code and row.code.isdigit() else "", row.category or ""
    )
