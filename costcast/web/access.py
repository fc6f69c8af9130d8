"""Who may read the site: the names that it answers to, and its password."""

import base64
import os
import secrets
import socket
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from flows.project.errors import UsageError

PASSWORD, HOSTS = "COSTCAST_WEB_PASSWORD", "COSTCAST_WEB_HOSTS"


@dataclass(frozen=True)
class Access:
    names: frozenset[str] = frozenset({"localhost"})
    is_shared: bool = False  # it listens on more than loopback
    password: str = field(default="", repr=False)

    @classmethod
    def for_host(cls, host: str) -> "Access":
        """For a server that is to listen on `host`. Whatever other machines can reach needs the password."""
        address, password = _address(host), os.environ.get(PASSWORD, "")
        is_shared = not (address.is_loopback if address else host.lower() == "localhost")
        aliases = os.environ.get(HOSTS, "").replace(",", " ").split()
        if not password and (is_shared or aliases):
            cause = f"Listening on '{host}'" if is_shared else HOSTS
            raise UsageError(f"{cause} opens your prices to other machines, so set {PASSWORD} first.")
        names = ["localhost", *aliases, *([host, socket.gethostname()] if is_shared else [])]
        return cls(frozenset(filter(None, map(_host_name, names))), is_shared, password)

    def knows(self, host_header: str) -> bool:
        """Another site's page could point its own name at this server (DNS rebinding), but not an address."""
        name = _host_name(host_header)
        address = _address(name)
        return name in self.names or bool(address and (self.is_shared or address.is_loopback))

    def admits(self, authorization: str) -> bool:
        """HTTP Basic, with any user name."""
        scheme, _, encoded = authorization.partition(" ")
        try:
            given = base64.b64decode(encoded).partition(b":")[2] if scheme.lower() == "basic" else b""
        except ValueError:
            given = b""
        return not self.password or secrets.compare_digest(given, os.fsencode(self.password))


def _host_name(text: str) -> str:
    """In lower case, without a port."""
    try:
        return urlsplit(f"//{text}").hostname or ""
    except ValueError:
        return ""


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
