"""Who may use the page: not other sites, and beyond this computer nobody without the token."""

import ipaddress
import re
import secrets
import socket

from msgspec import Struct
from msgspec.structs import asdict, replace
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pomoscope.web.refusals import Problem

HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([^:\[\]]+))(?::\d{1,5})?")
HEADERS = {
    # Inline styles and data: pictures are for the reports. Only our own script files run.
    "content-security-policy": "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}
NO_TOKEN = "This page needs its token. Scan the code on the computer's page again, or open the address that it printed."
NO_TOKEN_CHINESE = "此页面需要访问令牌。请重新扫描电脑页面上的二维码，或打开电脑显示的完整地址。"


class Access(Struct, frozen=True):
    port: int
    token: str | None = None  # set when listening beyond loopback
    own_token: str | None = None  # then tells the computer's own user, since a tunnel makes a phone look local

    def url(self, host: str = "127.0.0.1") -> str:
        return f"http://{host}:{self.port}/" + (f"?token={self.token}" if self.token else "")

    def own_url(self) -> str:
        return replace(self, token=self.own_token).url()

    def phone_urls(self) -> list[str]:
        """One for each network that this computer is on, the likeliest to be Wi-Fi first."""
        if not self.token:
            return []
        import psutil

        up = {name for name, status in psutil.net_if_stats().items() if status.isup}
        hosts = [
            entry.address
            for name, entries in psutil.net_if_addrs().items()
            for entry in entries
            if name in up and entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
        ]
        return [self.url(host) for host in sorted(hosts, key=lambda host: not host.startswith("192.168."))]

    def knows_host(self, header: str) -> bool:
        """Another site can point its own name at this computer, but it cannot take a number or `localhost`."""
        if not (found := HOST.fullmatch(header.lower())):
            return False
        name = found[1] or found[2]
        try:
            return ipaddress.ip_address(name).is_loopback or bool(self.token)
        except ValueError:
            own = socket.gethostname().lower()
            return name == "localhost" or (bool(self.token) and name in (own, f"{own}.local"))

    def token_among(self, *offered: str | None) -> str | None:
        """The stronger of the tokens that are among those offered."""
        given = [text.encode(errors="replace") for text in offered if text]
        tokens = filter(None, (self.own_token, self.token))
        return next((token for token in tokens if any(secrets.compare_digest(g, token.encode()) for g in given)), None)


def is_own_user(request: Request) -> bool:
    """Whether the request comes from the person who started the page, and not from a phone."""
    return request.scope["own_user"]


class Guard:
    """ASGI middleware that applies an `Access` before any of a request's body is read."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._cookie = f"pomoscope-{access.port}"  # cookies do not tell ports apart

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        instead = self._instead(Request(scope)) if scope["type"] == "http" else None
        await (instead or self._app)(scope, receive, send_with_headers)

    def _instead(self, request: Request) -> Response | None:
        access, headers = self._access, request.headers
        host = headers.get("host", "")
        opens_page = request.method == "GET" and request.scope["path"] == "/"
        if not access.knows_host(host):
            return JSONResponse(
                asdict(Problem("Unknown host name. Open the address that Pomoscope printed.", "host")), 403
            )
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not opens_page
        if foreign or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return JSONResponse(asdict(Problem("Requests from other sites are refused.", "other_site")), 403)
        cookie = request.cookies.get(self._cookie)
        token = access.token_among(headers.get("authorization", "").removeprefix("Bearer "), cookie)
        request.scope["own_user"] = not access.token or (token is not None and token == access.own_token)
        if opens_page and access.token_among(offered := request.query_params.get("token")):
            response = RedirectResponse("/", 303)  # which takes the token out of the address bar
            response.set_cookie(self._cookie, access.token_among(offered, cookie) or "", httponly=True, samesite="lax")
            return response
        if token or not access.token:
            return None
        if opens_page:
            return PlainTextResponse(f"{NO_TOKEN}\n\n{NO_TOKEN_CHINESE}", 401)
        return JSONResponse(asdict(Problem(NO_TOKEN, "no_token")), 401, {"www-authenticate": "Bearer"})
