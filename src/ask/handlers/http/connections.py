"""Makes HTTP clients that work on a company's network, with its certificates and its proxy."""

import os
import ssl
from functools import cache
from typing import Any

import httpx

from ask import system
from ask.records.call import Failure

CONNECT_TIMEOUT_S = 30


def client(*, secure: bool = True, **options: Any) -> httpx.AsyncClient:
    """One that is not `secure` speaks only plain HTTP, and never to a proxy, which would see its key.

    Raises Failure if the environment's certificates or proxy cannot be used.
    """
    options = {"timeout": httpx.Timeout(None, connect=CONNECT_TIMEOUT_S)} | options
    try:
        return httpx.AsyncClient(verify=_trusted() if secure else _nobody(), trust_env=secure, **options)
    except OSError as error:
        detail = f"the certificates cannot be read ({error.strerror}); set SSL_CERT_FILE to a PEM file, or unset it"
        raise Failure("blocked", detail, unbilled=True) from error
    except (ValueError, httpx.InvalidURL) as error:  # its text may hold the proxy's password
        detail = (
            "a proxy setting is not valid; begin HTTPS_PROXY with http:// or socks5://, and give NO_PROXY no IPv6 range"
        )
        raise Failure("blocked", detail, unbilled=True) from error


@cache
def _trusted() -> ssl.SSLContext:
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return httpx.create_ssl_context()
    if system.LINUX and ssl.get_default_verify_paths().cafile:
        # This is the store that truststore would use, but it reads it again for each connection, at 27 ms a call.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
        return context
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@cache
def _nobody() -> ssl.SSLContext:
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # trusts nothing, and spares loading the certificates
