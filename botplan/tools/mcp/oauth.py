"""Signing in to a server through the SDK's OAuth client, with the tokens kept in the home."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from mcp.client import oauth

from botplan.core.network import is_loopback
from botplan.core.private import make_folders, tighten
from botplan.tools.mcp.config import HttpTarget, OAuth

SIGN_IN_SECONDS = 300


@dataclass(frozen=True)
class SignIn:
    folder: Path
    may_ask: bool  # whether someone is there to use a browser
    offline: bool

    def auth_for(self, address: HttpTarget, on_asking: Callable[[], None]) -> httpx2.Auth | None:
        """It does nothing until the server answers that it wants a token."""
        if (wanted := address.oauth) is None:
            return None

        async def ask(auth: oauth.UserAuth, challenge: oauth.Challenge | None) -> None:
            on_asking()
            await oauth.authorize_in_browser(auth, challenge, timeout=SIGN_IN_SECONDS)

        async def refuse_other_machines(request: httpx2.Request) -> None:
            if self.offline and not is_loopback(request.url.host):
                raise oauth.OAuthError(f"botplan is offline, and the sign-in is at {request.url.host}")

        def client() -> httpx2.AsyncClient:
            hooks = {"request": [refuse_other_machines]}
            return httpx2.AsyncClient(trust_env=not address.is_loopback, event_hooks=hooks)

        async def settings(_: oauth.AuthContext) -> oauth.ServerSettings:
            nonlocal wanted
            assert wanted is not None
            if wanted.client_id and not wanted.issuer:
                plain = oauth.OAuthApp(
                    "botplan", store=oauth.InMemoryOAuthStore(), http_client_factory=client
                )
                found = await plain.auth(address.url, user_id="local").discover()
                wanted = replace(wanted, issuer=found.authorization_server.issuer)
            return _settings(wanted)

        app = oauth.OAuthApp(
            "botplan",
            store=_Store(self.folder / re.sub(r"[^\w.-]|^\.", "_", urlsplit(address.url).netloc)),
            authorization_handler=ask if self.may_ask else None,
            server_settings=settings,
            http_client_factory=client,
        )
        return app.auth(address.url, user_id="local")


def _settings(wanted: OAuth) -> oauth.ServerSettings:
    try:
        client = wanted.client_id and oauth.RegisteredClient(
            issuer=wanted.issuer, client_id=wanted.client_id, client_secret=wanted.client_secret or None
        )
        return oauth.ServerSettings(
            client=client or None,
            issuer=wanted.issuer or None,
            scopes=wanted.scopes or None,
            redirect_uri=f"http://localhost:{wanted.callback_port}/callback"
            if wanted.callback_port
            else None,
            allow_fixed_redirect_uri=bool(wanted.callback_port),
        )
    except ValueError as error:
        raise oauth.OAuthError(f'its "oauth" cannot be used: {error}') from None


class _Store(oauth.FileOAuthStore):
    """A server that needs no sign-in leaves no file."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, encryption_key=None)
        self._folder = folder

    async def get(self, key: oauth.StoreKey) -> str | None:
        return await super().get(key) if self._folder.is_dir() else None

    async def compare_and_set(
        self, key: oauth.StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        make_folders(self._folder)
        tighten(self._folder)
        return await super().compare_and_set(key, expected, value, ttl)


def explain(error: oauth.OAuthError) -> str:
    if isinstance(error, oauth.PreRegistrationRequiredError):
        return f'it needs a client that is registered at {error.issuer}: give its "clientId" under "oauth".'
    if isinstance(error, oauth.AuthorizationRequiredError):
        return 'it needs a sign-in. Start botplan once in a terminal, or put a token in its "headers".'
    return f'the sign-in failed: {str(error).rstrip(".")}. If it takes a token, check its "headers".'
