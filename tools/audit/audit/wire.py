"""The messages of Terraform's plugin protocol 5, by field number. The audit needs too few to compile the protocol."""

from typing import Any

import msgpack
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from google.protobuf.wrappers_pb2 import BytesValue


class Unknown:
    """A value that is known after apply."""


UNKNOWN = Unknown()


class Message:
    def __init__(self, data: bytes) -> None:
        self._fields: dict[int, list[Any]] = {}
        for field in UnknownFieldSet(Empty.FromString(data)):
            self._fields.setdefault(field.field_number, []).append(field.data)

    def has(self, number: int) -> bool:
        return number in self._fields

    def integer(self, number: int) -> int:
        return int(self._fields.get(number, [0])[0])

    def data(self, number: int) -> bytes:
        return bytes(self._fields.get(number, [b""])[0])

    def text(self, number: int) -> str:
        return self.data(number).decode(errors="replace")

    def message(self, number: int) -> "Message":
        return Message(self.data(number))

    def messages(self, number: int) -> list["Message"]:
        return [Message(data) for data in self._fields.get(number, [])]

    def value(self, number: int) -> object:
        """A Terraform value, which travels as MessagePack in field 1 of a message of its own."""
        return msgpack.unpackb(self.message(number).data(1), ext_hook=lambda _code, _data: UNKNOWN)


def encode(*fields: bytes) -> bytes:
    """A message whose fields 1, 2, ... are these strings or messages."""
    # The wrapper writes the tag of field 1, then the length and the bytes.
    bodies = (BytesValue(value=field).SerializeToString()[1:] for field in fields)
    return b"".join(bytes([number << 3 | 2]) + body for number, body in enumerate(bodies, 1) if body)


def encode_value(value: object) -> bytes:
    return encode(msgpack.packb(value))
