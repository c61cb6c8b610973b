"""Against the SDK's own authorization server on loopback. An HTTP client stands in for the browser."""

import secrets
import socket
import threading
import time

import httpx
import pytest
import uvicorn

from botplan.core.errors import ToolError, UnfinishedError
from botplan.core.secrets import without_secrets
from botplan.tools.mcp import mcp_tools

pytest.importorskip("mcp")
from mcp.server.auth import provider
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken


class Accounts:
    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.declines = False

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code, fields = secrets.token_hex(8), params.model_dump(exclude={"state", "scopes"})
        self.codes[code] = provider.AuthorizationCode(
            code=code, client_id=client.client_id, scopes=[], expires_at=time.time() + 600, **fields
        )
        answer = {"error": "access_denied"} if self.declines else {"code": code}
        return provider.construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def exchange_authorization_code(self, client, *_):
        access, refresh = secrets.token_hex(8), secrets.token_hex(8)
        self.access[access] = provider.AccessToken(token=access, client_id=client.client_id, scopes=[])
        self.refresh[refresh] = provider.RefreshToken(token=refresh, client_id=client.client_id, scopes=[])
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code


@pytest.fixture(params=["/mcp"])
def accounts(request):
    accounts = Accounts()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        accounts.url = origin + request.param
        settings = AuthSettings(
            issuer_url=origin,
            resource_server_url=accounts.url,
            validate_token_resource=False,
            client_registration_options=ClientRegistrationOptions(enabled=True),
        )
        server = MCPServer("notes", auth_server_provider=accounts, auth=settings, log_level="CRITICAL")
        server.tool(name="add_note")(lambda: "added")
        app = server.sse_app() if request.param == "/sse" else server.streamable_http_app()
        running = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        yield accounts
        running.should_exit = True
        thread.join()


@pytest.fixture
def visits(monkeypatch):
    visited = []

    def browse(url):
        visited.append(url)
        httpx.get(url, follow_redirects=True, trust_env=False, timeout=60)

    monkeypatch.setattr("webbrowser.open", browse)
    return visited


def notes(accounts, entry=(), **options):
    return mcp_tools({"mcpServers": {"notes": {"url": accounts.url, **dict(entry)}}}, offline=True, **options)


@pytest.mark.parametrize("accounts", ["/mcp", "/sse"], indirect=True)
def test_one_sign_in_is_kept_privately_and_renewed(accounts, visits, home):
    with notes(accounts, sign_in=True) as (add_note,):
        assert add_note() == "added"
    assert {without_secrets(token) for token in accounts.access} == {"[secret]"}
    stored = [home / "sign-ins", *(home / "sign-ins").rglob("*")]
    assert len(stored) > 2 and not any(path.stat().st_mode & 0o077 for path in stored)
    accounts.access.clear()
    with notes(accounts) as (add_note,):
        assert add_note() == "added"
        assert len(visits) == 1
        accounts.access.clear()
        accounts.refresh.clear()
        with pytest.raises(ToolError, match="sign-in") as error:
            add_note()
    assert not isinstance(error.value, UnfinishedError)


def test_without_a_terminal_no_browser_opens_and_nothing_is_stored(accounts, visits, home):
    with pytest.warns(match="needs a sign-in. Start botplan once in a terminal"), notes(accounts) as tools:
        assert not tools
    assert not visits and not (home / "sign-ins").exists()


def test_a_declined_sign_in_costs_only_that_server(accounts, visits):
    accounts.declines = True
    with pytest.warns(match="the sign-in failed"), notes(accounts, sign_in=True) as tools:
        assert (len(tools), len(visits)) == (0, 1)


def test_a_registered_client_is_used(accounts, visits, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    accounts.clients["mine"] = OAuthClientInformationFull(
        client_id="mine",
        redirect_uris=[f"http://localhost:{port}/callback"],
        token_endpoint_auth_method="none",
    )
    entry = {"oauth": {"clientId": "mine", "callbackPort": port}}
    with notes(accounts, entry, sign_in=True, home=tmp_path / "other") as (add_note,):
        assert add_note() == "added"
    assert list(accounts.clients) == ["mine"] and (tmp_path / "other" / "sign-ins").is_dir()
