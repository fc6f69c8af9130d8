"""One move of a family is one alert, which names the family."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from cfreport.wording import listing
from flows.alerts.outbox import Condition


def subject_of(family: str) -> str:
    return f"family {family}"


def by_family(conditions: Iterable[Condition], families: Mapping[str, str]) -> list[Condition]:
    alike = defaultdict(list)
    for condition in conditions:
        family = families.get(condition.subject)
        alike[condition.kind, condition.severity, family, family or condition.subject].append(condition)
    merged = []
    for (kind, severity, family, _), found in alike.items():
        if family is None or len(found) == 1:
            merged += found
            continue
        names = [condition.subject for condition in found]
        example = found[names.index(family) if family in names else 0]
        message = f"Family '{family}', {len(names):,} series ({listing(names)}). For one: {example.message}"
        merged.append(Condition(kind, subject_of(family), severity, message, False, names))
    return merged
