"""Codex compresses a rollout that has lain idle, and unpacks it again to resume it."""

import errno
import io
from pathlib import Path
from typing import Any

from moodloop.read.jsonl import Lines, stream_lines


def compressed_lines(path: Path) -> Lines:
    import zstandard  # most runs meet no such file

    offset = None
    unpacking: Any = zstandard.ZstdDecompressor().stream_reader(path.open("rb"), read_across_frames=True)
    with io.BufferedReader(unpacking) as stream:
        try:
            for offset, line in stream_lines(stream):
                yield offset, line
        except zstandard.ZstdError:
            if offset is not None:
                yield offset + 1, b""
    if offset is None:
        raise OSError(errno.EILSEQ, "its compressed data is cut short or damaged")
