"""The only network that a provider gets: the loopback interface of an empty namespace, with a mock on it."""

import fcntl
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from audit.schema import AttributePath, Block
from audit.values import Object, configuration

_SET_INTERFACE_FLAGS = 0x8914
_UP = 1


def enable_loopback() -> None:
    """Refuses to go on in a namespace that has a way out."""
    if [name for _, name in socket.if_nameindex()] != ["lo"] and _has_route():
        raise OSError("the audit runs only in a network namespace of its own; start it with tools/audit/run")
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def _has_route() -> bool:
    # An empty namespace may list tunnel devices that are down. The first line of the table is its heading.
    with open("/proc/self/net/route") as routes:
        return len(routes.readlines()) > 1


class _Refusal(BaseHTTPRequestHandler):
    """Answers at once, with an error that no client retries."""

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(400)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve_mock() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Refusal) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def aws_configuration(schema: Block, mock: str) -> Object:
    """Every address points at the mock. Settings that a release does not have are dropped."""
    settings: dict[AttributePath, object] = {
        ("region",): "us-east-1",
        ("access_key",): "test",
        ("secret_key",): "test",
        ("max_retries",): 1,
        ("ec2_metadata_service_endpoint",): mock,
    }
    skips = "credentials_validation", "requesting_account_id", "metadata_api_check", "get_ec2_platforms"
    for name in [*(f"skip_{skip}" for skip in skips), "s3_use_path_style", "s3_force_path_style"]:
        if name in schema.attributes:
            settings[(name,)] = "true" if schema.attributes[name].type == "string" else True
    settings |= {("endpoints", service): mock for service in schema.blocks["endpoints"].block.attributes}
    return configuration(schema, settings)
