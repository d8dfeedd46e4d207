"""A running provider binary."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

import grpc

from audit import network
from audit.releases import Release
from audit.schema import Block
from audit.values import Object, proposed
from audit.wire import Message, encode, encode_value

# The public constant by which a plugin knows that it was started as one.
_HANDSHAKE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
_TIMEOUT_SECONDS = 120
_ERROR = 1


class NoAnswer(Exception):
    """The provider gave no plan for one resource."""


class Crash(NoAnswer):
    """Mostly in code that reads the configuration that the provider was not given."""


class ProviderError(Exception):
    """The provider cannot be used at all."""


@dataclass(frozen=True)
class Plan:
    state: Object
    # Names, and the indices of lists. The steps into a set are missing.
    replace_paths: list[list[str | int]]


class Provider:
    def __init__(self, release: Release, home: str, mock: str) -> None:
        self.release = release
        self._home, self._mock = home, mock
        self._binary = release.binary
        self._process: subprocess.Popen[str] | None = None
        self._configuration: Object | None = None
        self._blocks: dict[str, Block] = {}
        self._schemas: dict[str, bytes] = {}

    def load(self) -> None:
        response = self._call("GetSchema", b"", diagnostics=4)
        for field, prefix in (2, ""), (3, "data."):
            self._schemas |= {prefix + entry.text(1): entry.data(2) for entry in response.messages(field)}
        # The others stay unconfigured: Google's provider would call a login service whose address is fixed.
        if self.release.provider == "aws":
            schema = Block.read(response.message(1).message(2))
            self._configuration = network.aws_configuration(schema, self._mock)
            self._configure()

    @property
    def types(self) -> list[str]:
        """Resource types, and data sources with `data.` before them."""
        return sorted(self._schemas)

    def schema(self, resource_type: str) -> Block:
        if resource_type not in self._blocks:
            self._blocks[resource_type] = Block.read(Message(self._schemas[resource_type]).message(2))
        return self._blocks[resource_type]

    def plan(self, resource_type: str, prior: Object | None, config: Object) -> Plan:
        values = prior, proposed(self.schema(resource_type), prior, config), config
        request = encode(resource_type.encode(), *map(encode_value, values))
        response = self._call("PlanResourceChange", request, diagnostics=4)
        paths = [[_step(step) for step in path.messages(1)] for path in response.messages(2)]
        return Plan(cast(Object, response.value(1)), paths)

    def read(self, data_source: str, config: Object) -> Object:
        request = encode(data_source.removeprefix("data.").encode(), encode_value(config))
        return cast(Object, self._call("ReadDataSource", request, diagnostics=2).value(1))

    def stop(self) -> None:
        if self._process:
            self._channel.close()
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _start(self) -> None:
        environment = {
            "HOME": self._home,
            "TMPDIR": self._home,
            "TF_PLUGIN_MAGIC_COOKIE": _HANDSHAKE,
            "PLUGIN_PROTOCOL_VERSIONS": "5",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_METADATA_URL": self._mock,
            # Logging and frequent garbage collection are most of the cost of a plan.
            "TF_LOG_SDK": "off",
            "GOGC": "400",
        }
        process = subprocess.Popen(
            [self._binary],
            env=environment,
            cwd=self._home,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        assert process.stdout
        greeting = process.stdout.readline().strip()
        match greeting.split("|"):
            case ["1", "5", "unix", path, "grpc", *_]:
                options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
                self._process, self._channel = process, grpc.insecure_channel(f"unix:{path}", options)
            case _:
                process.kill()
                process.communicate()
                raise ProviderError(f"{self.release} does not offer protocol 5; it said {greeting!r}")
        if self._configuration:
            self._configure()

    def _configure(self) -> None:
        try:
            self._call("Configure", encode(b"1.15.5", encode_value(self._configuration)), diagnostics=1)
        except NoAnswer as error:
            raise ProviderError(f"{self.release} cannot be configured: {error}") from error

    def _call(self, method: str, request: bytes, diagnostics: int) -> Message:
        if not self._process:
            self._start()
        try:
            call = self._channel.unary_unary(f"/tfplugin5.Provider/{method}")
            response = Message(call(request, timeout=_TIMEOUT_SECONDS))
        except grpc.RpcError as error:
            self.stop()
            # A slow machine must not pass for a crash, or the results would depend on the load.
            if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
                raise ProviderError(f"{self.release} did not answer in {_TIMEOUT_SECONDS} s") from error
            raise Crash("the provider crashes") from error
        for diagnostic in response.messages(diagnostics):
            if diagnostic.integer(1) == _ERROR:
                raise NoAnswer(" ".join(f"refused: {diagnostic.text(2)} {diagnostic.text(3)}".split())[:240])
        return response


def _step(step: Message) -> str | int:
    return step.integer(3) if step.has(3) else step.text(1) or step.text(2)


@contextmanager
def started(release: Release) -> Iterator[Provider]:
    with tempfile.TemporaryDirectory() as home, network.serve_mock() as mock:
        provider = Provider(release, home, mock)
        try:
            try:
                provider.load()
            except NoAnswer as error:
                raise ProviderError(f"{release} gives no schema: {error}") from error
            yield provider
        finally:
            provider.stop()
