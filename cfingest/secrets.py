"""Values taken from the environment, and their removal from whatever is shown or stored."""

import json
import os
import re
import threading
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from cfingest.batch import SourceError

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
KEY_IN_QUERY = re.compile(
    r"([?&][\w-]{0,40}(?:key|token|secret|pass|pwd|auth|sig|credential)[\w-]{0,40}=)[^&#\s]*[^&#\s:;,]", re.I
)
KEY_NAME = re.compile(
    r"(?:key|token|secret|pass|password|pwd|auth|authorization|sig|signature|credentials?)$", re.I
)
PARAMETER = re.compile(r"[?&]([\w-]+)=([^&#\s]+)")
PASSWORD_IN_URL = re.compile(r"://[^:/@]*:(.+)@|[?&](?:pass|password|pwd)=([^&#\s]+)", re.I)
LOGIN_IN_URL = re.compile(r"(?<=://)[^/?#]*(?=@)|(?<=[?&])(?:user|pass|password|pwd)=[^&#]*", re.I)
HIDDEN = "***"
SHORT = 6  # a shorter value is removed only where it stands alone, or "1" would blank half of every message

_values: dict[str, set[str]] = {}
_lock = threading.Lock()  # sources are fetched in threads


def expand(text: str) -> str:
    """Replace each `${NAME}` by that environment variable, whose value `redact` removes from then on."""
    return VARIABLE.sub(lambda match: _read_secret(match[1]), text)


def expand_url(url: str) -> str:
    """`expand`, with a variable that stands for a user name or a password percent-encoded.

    Anywhere else a variable is taken as it is, since it may hold a whole URL or several parts of one.
    """

    def encode(login: re.Match[str]) -> str:
        safe = ":" if VARIABLE.fullmatch(login[0]) else ""  # one variable may hold "user:password"
        return VARIABLE.sub(lambda match: quote(_read_secret(match[1]), safe=safe), login[0])

    return expand(LOGIN_IN_URL.sub(encode, url))


def expand_path(path: str) -> str:
    """A path with its variables and `~` replaced. It is no secret: messages must be able to name a file."""
    return os.path.expanduser(VARIABLE.sub(lambda match: _read(match[1]), path))  # noqa: PTH111


def redact(text: str) -> str:
    """Remove every value that was expanded."""
    with _lock:
        values = set().union(*_values.values())
    return remove(text, values)


def remove(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = re.sub(_pattern(secret), HIDDEN, text)
    return text


def secrets_in(settings: Any, name: str = "") -> Iterator[str]:
    """The expanded variables that some settings mention, and the keys and passwords typed into them."""
    if isinstance(settings, dict):
        for key, value in settings.items():
            yield from secrets_in(value, str(key))
    elif isinstance(settings, list | tuple):
        for value in settings:
            yield from secrets_in(value, name)
    elif isinstance(settings, str):
        with _lock:
            expanded = [value for found in VARIABLE.findall(settings) for value in _values.get(found, ())]
        named = [(name, settings.rpartition(" ")[2]), *PARAMETER.findall(settings)]  # as in "Bearer KEY"
        keys = [unquote(value) for key, value in named if KEY_NAME.search(key)]
        # A service may also call a search word its "key".
        typed = [key for key in keys if key.isascii() and len(key) >= SHORT] + _passwords(settings)
        yield from expanded + [secret for secret in typed if not VARIABLE.search(secret)]


def conceal(message: str) -> str:
    """For what people read. It also hides a key that was typed into an address, told by its parameter's name.

    Two addresses may then look alike, so the result must not be used to tell them apart.
    """
    return KEY_IN_QUERY.sub(rf"\1{HIDDEN}", redact(message))


def show_address(url: str) -> str:
    """An address without keys or a password."""
    return re.sub(r"(?<=://)[^/?#]*@", "", redact(url), count=1)


def excerpt(text: str) -> str:
    """The start of a service's own words, for a message. It ends between words, to leave no half of a key."""
    line = " ".join(redact(text[:10_000]).split())
    return line if len(line) <= 300 else re.sub(r"[\w%+/=.-]+$", "", line[:300], flags=re.ASCII)


def _read(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise SourceError(f"the environment variable {name} is not set; set it where Costcast runs")
    return value


def _read_secret(name: str) -> str:
    value = _read(name)
    with _lock:  # a driver may repeat the password of a whole URL alone
        _values.setdefault(name, set()).update([value, *_passwords(value)])
    return value


def _passwords(url: str) -> list[str]:
    written = [login or parameter for login, parameter in PASSWORD_IN_URL.findall(url)]
    return [*written, *map(unquote, written)]


def _pattern(value: str) -> str:
    """Match a value however an address or a JSON reply spells each of its characters."""
    pattern = ""
    for char in value:
        spellings = {char, quote(char, safe=""), quote_plus(char), json.dumps(char)[1:-1]}
        spellings |= {r"\/"} if char == "/" else set()
        pattern += f"(?:{'|'.join(map(re.escape, sorted(spellings, reverse=True)))})"
    return f"(?i){pattern}" if len(value) >= SHORT else rf"(?<![^\W_]){pattern}(?![^\W_])"
