"""Starts a server, and stops it on SIGINT or SIGTERM once its requests are answered."""

import asyncio
import ipaddress
import signal
import socket

import uvicorn

from tureen.errors import InputError, TureenError
from tureen.server.app import create_app
from tureen.server.lanes import Loaders
from tureen.server.logs import logger, start_logging
from tureen.server.refusal import Refusal
from tureen.server.service import Service
from tureen.server.settings import Settings

GRACE_SECONDS = 30
_KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual 60, so that the proxy closes first
_MAX_HEAD_BYTES = 2**20  # deep-translator sends its text in the request line


def serve(settings: Settings, loaders: Loaders) -> None:
    with _listen(settings.host, settings.port) as listener:
        start_logging()
        asyncio.run(_serve(Service(settings, loaders), listener))


async def _serve(service: Service, listener: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    starting = asyncio.create_task(service.start())
    # Uvicorn takes these over while it runs, and raises them again when it has finished.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(starting.cancel))
    config = uvicorn.Config(
        create_app(service),
        interface="asgi3",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
        h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
    )
    try:
        await starting
        _announce(service, listener)
        await uvicorn.Server(config).serve([listener])
    except asyncio.CancelledError:
        pass  # told to stop while the models were loading
    except Refusal:
        raise TureenError("a worker ended while it loaded the models") from None
    finally:
        await service.stop()


def _listen(host: str, port: int) -> socket.socket:
    """Take the port before the models load, so that a taken one is reported at once."""
    try:
        family, *_, address = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = (getattr(error, "strerror", None) or "not a host name").partition(" (while")[0]
        raise InputError(f"cannot listen on {host} port {port}: {cause}") from None
    # Only on a socket that names its protocol does asyncio turn off Nagle's 40 ms delay.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, listener.detach())


def _announce(service: Service, listener: socket.socket) -> None:
    host, port, *_ = listener.getsockname()
    if not service.settings.api_keys and not ipaddress.ip_address(host).is_loopback:
        logger.warning("there is no API key, so anyone who reaches this port may use the server")
    pairs = [f"{source}->{target}" for source, target in service.directions]
    offer = ", ".join(pairs) if len(pairs) <= 12 else f"{len(pairs)} directions"
    logger.info("serving %s at http://%s:%d", offer, f"[{host}]" if ":" in host else host, port)
