"""How a step knows whether it is due: it compares its inputs with those that it last worked from."""

import hashlib
import json
from typing import Any, NamedTuple

ATTEMPTS = 3  # runs in a row that redo model work which failed, in case the machine was to blame


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


class Checkpoint(NamedTuple):
    """What a step left when it last did its work. The defaults are those of a step that never has."""

    inputs: str = ""  # a `digest` of what it worked from
    run_id: int = 0
    failures: int = 0  # runs in a row in which part of the work failed

    @property
    def wants_retry(self) -> bool:
        return 0 < self.failures < ATTEMPTS

    def is_due(self, inputs: str) -> bool:
        return inputs != self.inputs or self.wants_retry
