"""Database URLs, and what a driver says when it fails, without their passwords."""

import re
from typing import TYPE_CHECKING

from cfingest.batch import SourceError
from cfingest.secrets import conceal, expand_url, remove, secrets_in

if TYPE_CHECKING:
    from sqlalchemy import URL

CONNECT_SECONDS = 15
POSTGRES_DRIVER = "install it with `pip install 'costcast[postgres]'`"
# The rest of such a password would be taken for the host, which errors name.
AT_IN_PASSWORD = re.compile(r"://[^:/]*:[^@]*@[^=]*@")


def database_url(setting: str) -> "URL":
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    text = expand_url(setting)
    try:
        url = None if AT_IN_PASSWORD.search(text) else make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None:
        raise SourceError(
            "`url` is not a database URL such as postgresql://user:password@host/database. "
            "In a whole URL, write a password's @ as %40"
        )
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url


def driver_message(error: BaseException, setting: str) -> str:
    """The first line: those after it quote the statement or rows of data."""
    message = conceal(remove(str(error), secrets_in(setting)))
    return message.strip().partition("\n")[0] or type(error).__name__
