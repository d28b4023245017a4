"""A loopback TCP proxy that drops established connections without closing them."""

import socket
import threading
from contextlib import contextmanager, suppress

from tests.broker import SMALL, free_port, running_broker

JOIN_GROUP_API_KEY, END_TXN_API_KEY = 11, 26


class Proxy:
    """Forwards `port` to `target_port`. A dropped connection discards bytes in both directions."""

    def __init__(self, port, target_port):
        self.address, self._target_port = f"127.0.0.1:{port}", target_port
        self._listener = socket.create_server(("127.0.0.1", port))
        self._sockets, self._drop_flags = [], []
        # The next request with this API key reaches the broker, and then its connection is dropped.
        self.drop_after_api_key = None
        threading.Thread(target=self._accept_connections, daemon=True).start()

    def drop_connections(self):
        """Drop every established connection. New connections work."""
        for dropped in list(self._drop_flags):
            dropped.set()

    def close(self):
        for one in [self._listener, *self._sockets]:
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def _accept_connections(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                broker = socket.create_connection(("127.0.0.1", self._target_port))
                self._sockets += [client, broker]
                self._drop_flags.append(dropped := threading.Event())
                for arguments in (client, broker, dropped, True), (broker, client, dropped, False):
                    threading.Thread(target=self._forward, args=arguments, daemon=True).start()

    def _forward(self, source, destination, dropped, is_request):
        """Copy Kafka's frames: a four-byte size and then, in a request, a two-byte API key."""
        with suppress(OSError), source.makefile("rb") as stream:
            while size := stream.read(4):
                frame = stream.read(int.from_bytes(size))
                if dropped.is_set():
                    continue
                if is_request and int.from_bytes(frame[:2]) == self.drop_after_api_key:
                    self.drop_after_api_key = None
                    dropped.set()
                destination.sendall(size + frame)
        if not dropped.is_set():
            with suppress(OSError):
                destination.shutdown(socket.SHUT_RDWR)


@contextmanager
def run_proxied_broker(**overrides):
    """Yield a broker, and the proxy whose address its second listener advertises."""
    port, target_port, controller_port, proxy_port = (free_port() for _ in range(4))
    direct = f"PLAINTEXT://127.0.0.1:{port}"
    settings = {
        "listeners": (
            f"{direct},PROXIED://127.0.0.1:{target_port},CONTROLLER://127.0.0.1:{controller_port}"
        ),
        "advertised.listeners": f"{direct},PROXIED://127.0.0.1:{proxy_port}",
        "controller.quorum.voters": f"1@127.0.0.1:{controller_port}",
        "listener.security.protocol.map": (
            "PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT,CONTROLLER:PLAINTEXT"
        ),
    }
    with running_broker(port, jvm=SMALL, **settings | overrides) as broker:
        proxy = Proxy(proxy_port, target_port)
        try:
            yield broker, proxy
        finally:
            proxy.close()
