"""TensorBoard's event files, as frames that can be carried from one file to the next unchanged."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

# A frame is its data's length, a checksum of that, the data, and a checksum of the data.
_HEADER = struct.Struct("<QI")
_FOOTER_BYTES = 4


def frame(event: Event) -> bytes:
    """Encode a TensorBoard event as the bytes that an event file holds for it."""
    buffer = io.BytesIO()
    RecordWriter(buffer).write(event.SerializeToString())
    return buffer.getvalue()


def read_frames(path: Path) -> Iterator[tuple[Event, bytes]]:
    """Yield each complete event of a TensorBoard event file, with its raw bytes.

    TensorBoard's own reader is slower, since it would checksum each event in Python.
    """
    content, start = path.read_bytes(), 0
    while start + _HEADER.size <= len(content):
        data = start + _HEADER.size
        end = data + _HEADER.unpack_from(content, start)[0] + _FOOTER_BYTES
        if end > len(content):
            return
        try:
            event = Event.FromString(content[data : end - _FOOTER_BYTES])
        except Exception:  # Each protobuf back end has an error of its own.
            return
        yield event, content[start:end]
        start = end
