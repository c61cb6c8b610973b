"""Which addresses a page may be fetched from."""

import ipaddress
import socket

import httpx

from botplan.core.errors import BotplanError

# IPv6 addresses in these ranges stand for the IPv4 address in their last 32 bits.
_CARRYING_IPV4 = (ipaddress.ip_network("::ffff:0:0/96"), ipaddress.ip_network("64:ff9b::/96"))
_GLOBAL_IPV6 = ipaddress.ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ipaddress.ip_network("192.0.0.0/24")  # older Pythons call most of it global
_LOCAL_DOMAINS = (".localhost", ".local", ".internal", ".home.arpa")


def shown(url: httpx.URL) -> str:
    """The address without any name and password."""
    return str(url.copy_with(userinfo=b""))


def is_public(written: str) -> bool:
    address = ipaddress.ip_address(written)
    if isinstance(address, ipaddress.IPv6Address):
        if any(address in network for network in _CARRYING_IPV4):
            address = ipaddress.IPv4Address(address.packed[-4:])
        elif address not in _GLOBAL_IPV6:
            return False
        else:
            address = address.sixtofour or address
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def resolve(url: httpx.URL, allow_private: bool) -> list[str]:
    """The host's addresses, all checked. Connect to these, since a second look-up may give others."""
    addresses = _look_up(url)
    if not addresses:
        raise BotplanError(f"Cannot find the host {url.host}. Check the address and the connection.")
    if not allow_private and not all(map(is_public, addresses)):
        raise _private(url)
    return addresses


def check_for_proxy(url: httpx.URL, proxy: str) -> None:
    """Refuse what is known to be private. The proxy may know names that this machine does not.

    With socks5h the user has asked that no name be looked up here.
    """
    addresses = _look_up(url, socket.AI_NUMERICHOST if proxy.startswith("socks5h:") else 0)
    name = url.host.rstrip(".")
    is_local_name = "." not in name or name.endswith(_LOCAL_DOMAINS)
    if not all(map(is_public, addresses)) or (is_local_name and not addresses):
        raise _private(url)


def _look_up(url: httpx.URL, flags: int = 0) -> list[str]:
    try:
        found = socket.getaddrinfo(url.raw_host.decode(), url.port, type=socket.SOCK_STREAM, flags=flags)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def _private(url: httpx.URL) -> BotplanError:
    return BotplanError(
        f"{url.host} is a private address, on this machine or its network. "
        "To read such pages, set allow_private_addresses = true in botplan.toml."
    )
