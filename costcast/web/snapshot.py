"""The newest snapshot, as the site's requests read it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request

from cfreport.page import render
from warehouse.queries import Database
from warehouse.snapshot import find_snapshot, open_snapshot

# Every page lies in one folder and links relatively, so a proxy may serve the site under any path.
MENU = (("Report", "./"), ("Price a bill", "basket"), ("Workbook", "forecasts.xlsx"), ("Data", "data"))


class NewestSnapshot:
    """It holds no file open, so each request sees the snapshot that was last published."""

    def __init__(self, place: Path) -> None:
        self.place = place
        self._made: dict[Callable[[Database], bytes], tuple[object, bytes]] = {}
        self._making = threading.Lock()

    @property
    def path(self) -> Path:
        return find_snapshot(self.place)

    @contextmanager
    def open(self) -> Iterator[Database]:
        with closing(open_snapshot(self.path)) as connection:
            yield Database(connection)

    def page(self, template: str, **context: Any) -> str:
        with self.open() as db:
            return render(db, template, "costcast.web", menu=MENU, **context)

    def cached(self, make: Callable[[Database], bytes]) -> bytes:
        """Made once for each snapshot, however many ask at once."""
        with self._making:
            version = self._version()
            if make not in self._made or self._made[make][0] != version:
                with self.open() as db:
                    self._made[make] = version, make(db)
            return self._made[make][1]

    def _version(self) -> object:
        return self.path.is_file() and (
            (status := self.path.stat()).st_ino,
            status.st_mtime_ns,
            status.st_size,
        )


def _of_app(request: Request) -> NewestSnapshot:
    return request.app.state.snapshot


Snapshot = Annotated[NewestSnapshot, Depends(_of_app)]
