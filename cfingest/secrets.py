"""Values taken from the environment, and their removal from whatever is shown or stored."""

import json
import os
import re
from urllib.parse import quote, quote_plus

from cfingest.batch import SourceError

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
KEY_IN_QUERY = re.compile(
    r"([?&][\w-]{0,40}(?:key|token|secret|pass|pwd|auth|sig|credential)[\w-]{0,40}=)[^&#\s]*[^&#\s:;,]", re.I
)
HIDDEN = "***"
SHORT = 6  # a shorter value is removed only where it stands alone, or "1" would blank half of every message

_values: dict[str, set[str]] = {}


def expand(text: str) -> str:
    """Replace each `${NAME}` by that environment variable, whose value `redact` removes from then on."""
    return VARIABLE.sub(lambda match: _read(match[1]), text)


def redact(text: str, settings: str | None = None) -> str:
    """Remove every value that was expanded, or only those of the variables that `settings` mentions."""
    names = list(_values) if settings is None else VARIABLE.findall(settings)
    values = {value for name in names for value in _values.get(name, ())}
    for value in sorted(values, key=len, reverse=True):
        text = re.sub(_pattern(value), HIDDEN, text)
    return text


def conceal(message: str) -> str:
    """For what people read. It also hides a key that was typed into an address, told by its parameter's name.

    Two addresses may then look alike, so the result must not be used to tell them apart.
    """
    return KEY_IN_QUERY.sub(rf"\1{HIDDEN}", redact(message))


def show_address(url: str) -> str:
    """An address without keys or a password."""
    return re.sub(r"(?<=://)[^/?#]*@", "", redact(url), count=1)


def excerpt(text: str) -> str:
    """The start of a service's own words, for a message. Cutting first could leave half a key."""
    return " ".join(redact(text[:10_000]).split())[:300]


def _read(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise SourceError(f"the environment variable {name} is not set; set it where Costcast runs")
    _values.setdefault(name, set()).add(value)
    return value


def _pattern(value: str) -> str:
    """Match a value however an address or a JSON reply spells each of its characters."""
    pattern = ""
    for char in value:
        spellings = {char, quote(char, safe=""), quote_plus(char), json.dumps(char)[1:-1]}
        spellings |= {r"\/"} if char == "/" else set()
        pattern += f"(?:{'|'.join(map(re.escape, sorted(spellings, reverse=True)))})"
    return f"(?i){pattern}" if len(value) >= SHORT else rf"(?<![^\W_]){pattern}(?![^\W_])"
