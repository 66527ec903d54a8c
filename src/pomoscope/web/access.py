"""Who may use the page: not other sites, and beyond this computer nobody without the token."""

import ipaddress
import re
import secrets
import socket

from msgspec import Struct
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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

    def url(self, host: str = "127.0.0.1") -> str:
        return f"http://{host}:{self.port}/" + (f"?token={self.token}" if self.token else "")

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

    def is_token(self, offered: str | None) -> bool:
        return secrets.compare_digest((offered or "").encode(errors="replace"), (self.token or "").encode())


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
            return JSONResponse({"detail": "Unknown host name. Open the address that Pomoscope printed."}, 403)
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not opens_page
        if foreign or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return JSONResponse({"detail": "Requests from other sites are refused."}, 403)
        if not access.token:
            return None
        if opens_page and access.is_token(request.query_params.get("token")):
            response = RedirectResponse("/", 303)  # which takes the token out of the address bar
            response.set_cookie(self._cookie, access.token, httponly=True, samesite="lax")
            return response
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if access.is_token(bearer) or access.is_token(request.cookies.get(self._cookie)):
            return None
        if opens_page:
            return PlainTextResponse(f"{NO_TOKEN}\n\n{NO_TOKEN_CHINESE}", 401)
        return JSONResponse({"detail": NO_TOKEN}, 401, {"www-authenticate": "Bearer"})
