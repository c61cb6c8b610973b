import datetime
import gzip
import ipaddress
import socket
import ssl
import time
import zlib

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.core.errors import BotplanError
from botplan.core.network import web_address
from botplan.search.web import addresses, fetch, fetch_document
from botplan.search.web.addresses import is_public, resolve

PAGE = "<title>Tides</title><p>High water is at noon.</p>"


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.100 224.0.0.1
    255.255.255.255 :: ::1 fe80::1%1 fd00::1 fec0::1 ff02::1 ::127.0.0.1 2001:db8::1""".split(),  # noqa: SIM905
)
def test_private_addresses_are_recognised(address):
    assert not is_public(address)


def test_public_addresses_are_recognised():
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))


@given(st.ip_addresses(v=4))
def test_ipv6_does_not_disguise_an_ipv4_address(address):
    tunnelled = ipaddress.IPv6Address(0x2002 << 112 | int(address) << 80)
    for disguise in (f"::ffff:{address}", f"64:ff9b::{address}", str(tunnelled)):
        assert is_public(disguise) == is_public(str(address))


@pytest.mark.parametrize(
    "address",
    ["file:///a.txt", "ftp://site.test/", "site.test", "http://", "http://a:99999/", "http://a\n.b/"],
)
def test_only_web_addresses_are_accepted(address):
    with pytest.raises(BotplanError, match="not a web address"):
        web_address(address)


def test_one_private_address_among_a_hosts_is_enough(monkeypatch):
    found = [(0, 0, 0, "", (address, 80)) for address in ("93.184.216.34", "10.0.0.1")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
    with pytest.raises(BotplanError, match="private address"):
        resolve(httpx.URL("http://site.test/"), allow_private=False)


def test_a_private_page_is_not_asked_for_unless_allowed(site):
    url = site.add("/", PAGE)
    for address in (url, url.replace("127.0.0.1", "site.test")):
        with pytest.raises(BotplanError, match="allow_private_addresses"):
            fetch_document(address)
    assert not site.requests
    document = fetch_document(url, allow_private=True)
    assert (document.title, document.text, document.source) == ("Tides", "High water is at noon.", url)


def test_a_redirect_is_checked_too(site, monkeypatch):
    verdicts = iter([True, False])
    monkeypatch.setattr(addresses, "is_public", lambda _: next(verdicts))
    with pytest.raises(BotplanError, match="private address"):
        fetch_document(site.add("/", "", 302, location=site.add("/inner", PAGE)))
    assert (site.count("/"), site.count("/inner")) == (1, 0)


def test_the_name_is_looked_up_once_and_still_sent(site):
    site.add("/", PAGE)
    fetch_document(f"http://site.test:{site.server_port}/", allow_private=True)
    assert site.looked_up.count("site.test") == 1
    assert site.requests[0].headers["host"] == f"site.test:{site.server_port}"


def test_the_certificate_is_checked_against_the_name(site, tmp_path, monkeypatch):
    x509 = pytest.importorskip("cryptography.x509")
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day, pem = x509.Name.from_rfc4514_string("CN=t"), datetime.timedelta(1), serialization.Encoding.PEM
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("site.test")]), False)
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (path := tmp_path / "site.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    serving, trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    serving.load_cert_chain(path)
    trusting.load_verify_locations(path)
    site.get_request = lambda: (serving.wrap_socket(site.socket.accept()[0], server_side=True), ("", 0))
    monkeypatch.setattr(fetch, "certificates", lambda: trusting)
    site.add("/", PAGE)
    assert fetch_document(f"https://site.test:{site.server_port}/", True).title == "Tides"
    with pytest.raises(BotplanError, match="CERTIFICATE_VERIFY_FAILED"):
        fetch_document(f"https://127.0.0.1:{site.server_port}/", True)


def test_redirects_are_followed_with_cookies_and_limited(site):
    final = site.add("/end", PAGE)
    assert fetch_document(site.add("/", "", 301, location="end", set_cookie="a=1"), True).source == final
    assert site.requests[-1].headers["cookie"] == "a=1"
    with pytest.raises(BotplanError, match="redirects more than 5"):
        fetch_document(site.add("/loop", "", 302, location="/loop"), True)
    with pytest.raises(BotplanError, match="not a web address"):
        fetch_document(site.add("/out", "", 302, location="gopher://site.test/"), True)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (bytes(2000), {}),
        (bytes(2000), {"content_length": None}),
        (gzip.compress(bytes(200_000)), {"content_encoding": "gzip"}),
    ],
    ids=["stated", "unstated", "compressed"],
)
def test_size_is_limited(site, body, headers):
    with pytest.raises(BotplanError, match="limit of 1,000 bytes"):
        fetch.fetch(site.add("/", body, **headers), True, 30, 1000)


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nx: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_an_endless_trickle_meets_the_deadline(site, start):
    def trickle(request):
        request.wfile.write(start)
        while True:
            request.wfile.write(b"x")
            time.sleep(0.02)

    site.routes["/"] = trickle
    with pytest.raises(BotplanError, match=r"more than 0\.3 seconds"):
        fetch.fetch(site.url, True, 0.3, 10**6)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (gzip.compress("<p>Żółć</p>".encode()), {"content_encoding": "gzip"}),
        (zlib.compress("<p>Żółć</p>".encode())[2:-4], {"content_encoding": "deflate"}),
        ("Żółć".encode("iso-8859-2"), {"content_type": "text/plain; charset=ISO-8859-2"}),
        ("<html><p>Żółć</p>", {"content_type": None}),
    ],
    ids=range(4),
)
def test_a_page_is_unpacked_and_decoded(site, body, headers):
    assert fetch_document(site.add("/", body, **headers), True).text == "Żółć"


@pytest.mark.parametrize(
    ("body", "status", "kind", "cause"),
    [
        ("gone", 404, "text/html", "HTTP 404"),
        ("x", 200, "image/png", "is image/png"),
        ("PK", 200, "application/zip", "is application/zip"),
        ("%PDF-1.4", 200, "application/octet-stream", "not a PDF"),
        ("<script>draw()</script>", 200, "text/html", "holds no text"),
    ],
)
def test_what_cannot_be_read_is_named(site, body, status, kind, cause):
    with pytest.raises(BotplanError, match=cause):
        fetch_document(site.add("/", body, status, content_type=kind), True)
