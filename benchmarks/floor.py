"""The least that any cook must do: read, zstd level 1 on two threads, write."""

import sys
from pathlib import Path

import zstandard

if __name__ == "__main__":
    with Path(sys.argv[1]).open("rb") as source, Path(sys.argv[2]).open("wb") as target:
        zstandard.ZstdCompressor(level=1, threads=2).copy_stream(source, target)
