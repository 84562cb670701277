"""A company's network on loopback: a proxy that opens TLS with its own certificates, and is the only way out.

Whatever host is asked for, the scripted server answers. So a provider's real address is tested and never reached.
"""

import ssl
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import trustme


class Proxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, server, folder):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.behind, self.authority, self.root = server, trustme.CA(), folder / "company-root.pem"
        self.authority.cert_pem.write_to_path(self.root)
        self.place = f"127.0.0.1:{self.server_address[1]}"
        self.env = {"HTTPS_PROXY": f"http://{self.place}", "SSL_CERT_FILE": str(self.root)}
        self.hosts = []
        self.login = None  # what an HTTP client must send, if anything
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Tunnel(BaseRequestHandler):
    def handle(self):
        with suppress(OSError):
            opening = self.request.recv(4096)
            if host := self._socks() if opening[:1] == b"\x05" else self._connect(opening.decode()):
                self.server.hosts.append(host)
                context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
                self.server.authority.issue_cert(host).configure_cert(context)
                with context.wrap_socket(self.request, server_side=True) as inside:
                    self.server.behind.finish_request(inside, self.client_address)

    def _connect(self, head):
        if self.server.login and self.server.login not in head:
            self.request.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return None
        self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return head.split()[1].rpartition(":")[0]

    def _socks(self):
        self.request.sendall(b"\x05\x00")
        wanted = self.request.recv(4096)
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        return wanted[5:-2].decode()
