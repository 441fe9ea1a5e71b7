"""Writing a file so that its readers see the old one or the whole new one, and nothing is left behind."""

import errno
import hashlib
import os
import secrets
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cooker.findings import CookError, failure

_PREFIX, _SUFFIX, _NOTICE_SUFFIX = ".cooker-", ".tmp", ".notice"
_RANDOM_BYTES = 8
_FLUSH_BYTES = 8 << 20  # written, after which the disk is set to work on them
# Windows, and a folder shared from it, will not rename or delete a file that a scanner or a reader has open.
_RENAME_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, *[0.5] * 10)  # in seconds
_DELETE_PAUSES = _RENAME_PAUSES[:6]  # a file that stays does less harm than one that is not replaced

if sys.platform == "win32":
    _POLL_SECONDS, _MOST_REFUSALS = 0.02, 50

    def _claim(file: BinaryIO) -> None:
        """Windows refuses to delete an open file, which is claim enough."""

    def _remove_if_abandoned(path: Path) -> None:
        if time.time() - path.stat().st_mtime > 10:  # a live one is closed for a moment before its rename
            path.unlink()

    @contextmanager
    def _holding(path: Path) -> Iterator[None]:
        """Whoever makes the file has the lock. It cannot be deleted until its maker closes it or dies."""
        refusals = 0
        while True:
            with suppress(OSError):
                path.unlink()
            try:
                file = path.open("xb")
                break
            except FileExistsError:
                refusals = 0
            except PermissionError:  # also for a moment while the file is being deleted
                refusals += 1
                if refusals > _MOST_REFUSALS:
                    raise
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            file.close()
            with suppress(OSError):
                path.unlink()

    def flush_folder(folder: Path) -> None:
        """Python cannot open a folder here, and NTFS logs renames in their order."""

else:
    import fcntl

    def _claim(file: BinaryIO) -> None:
        with suppress(OSError):  # some network folders have no locks, and then nothing is swept either
            fcntl.flock(file, fcntl.LOCK_EX)

    def _remove_if_abandoned(path: Path) -> None:
        with path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if _is_at(file, path):
                path.unlink()

    def _is_at(file: BinaryIO, path: Path) -> bool:
        with suppress(FileNotFoundError):
            return os.path.samestat(os.fstat(file.fileno()), path.lstat())
        return False

    @contextmanager
    def _holding(path: Path) -> Iterator[None]:
        while True:
            try:
                descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            except PermissionError:  # another user's; only NFS needs the right to write for a lock
                descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            with os.fdopen(descriptor, "rb") as file:
                _claim(file)
                if not _is_at(file, path):  # the last holder deleted it, or a sweep did
                    continue
                try:
                    yield
                finally:
                    with suppress(OSError):
                        path.unlink()
                return

    def flush_folder(folder: Path) -> None:
        """Make its renames outlast a power cut, where the file system can."""
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Wait until no other thread or process writes `target` under this lock.

    The lock is a file with a draft's name, so a sweep takes that of a writer that was killed.
    """
    name = hashlib.sha256(os.fsencode(target.name.casefold())).digest()[:_RANDOM_BYTES].hex()
    path = target.with_name(f"{_PREFIX}{name}{_SUFFIX}")
    try:
        with _holding(path):
            yield
    except KeyboardInterrupt:  # it may come when the file is made, and not yet held
        with suppress(OSError):
            _remove_if_abandoned(path)
        raise


def _may_be_held(problem: OSError) -> bool:
    return isinstance(problem, PermissionError) or problem.errno == errno.EBUSY


def rename(source: Path, target: Path) -> None:
    """Over whatever is there. It waits some seconds for another program to let go of either file."""
    for pause in _RENAME_PAUSES:
        try:
            source.replace(target)
            return
        except OSError as problem:
            if not _may_be_held(problem):
                raise
        time.sleep(pause)
    source.replace(target)


def delete(paths: Iterable[Path]) -> dict[Path, OSError]:
    """Delete files, with one short wait for all that other programs hold. Returns those that stay."""
    refusals: dict[Path, OSError] = {}
    for pause in (*_DELETE_PAUSES, None):
        for path in paths:
            refusals.pop(path, None)
            try:
                path.unlink(missing_ok=True)
            except OSError as problem:
                refusals[path] = problem
        paths = [path for path, problem in refusals.items() if _may_be_held(problem)]
        if not paths or pause is None:
            break
        time.sleep(pause)
    return refusals


def sweep(folder: Path) -> None:
    """Delete the temporary files of writers that were killed, and none of a living writer's."""
    for suffix in (_SUFFIX, _NOTICE_SUFFIX):
        _swept(folder, suffix)


def _swept(folder: Path, suffix: str) -> list[Path]:
    """Those that were there before the sweep."""
    paths = []
    with suppress(OSError, ValueError):  # a folder that cannot be listed is reported by whatever writes to it
        paths = list(folder.glob(f"{_PREFIX}{'[0-9a-f]' * 2 * _RANDOM_BYTES}{suffix}"))
    for path in paths:
        with suppress(OSError):
            _remove_if_abandoned(path)
    return paths


@contextmanager
def _claimed(folder: Path, suffix: str) -> Iterator[tuple[Path, BinaryIO]]:
    """A new file that no sweep takes while the block lasts. It is then deleted, unless it was renamed."""
    while True:
        path = folder / f"{_PREFIX}{secrets.token_hex(_RANDOM_BYTES)}{suffix}"
        try:
            with path.open("xb") as file:
                _claim(file)
                if path.exists():  # or else another process swept it before the claim
                    yield path, file
                    return
        finally:
            if os.path.lexists(path):
                delete([path])


@contextmanager
def notice(folder: Path, data: bytes) -> Iterator[None]:
    """Let other processes read `data` with `notices`, for as long as the block and this process last."""
    with _claimed(folder, _NOTICE_SUFFIX) as (_, file):
        file.write(data)
        file.flush()
        yield


def notices(folder: Path) -> list[bytes]:
    """Those of living writers. One that is just being written may be cut short."""
    found = []
    for path in _swept(folder, _NOTICE_SUFFIX):
        with suppress(OSError):
            found.append(path.read_bytes())
    return found


@contextmanager
def replacing(
    target: Path, pieces: Iterable[bytes | memoryview], *, scratch: Path | None = None, durable: bool = True
) -> Iterator[Path]:
    """Write `pieces` to a temporary file, yield its path for checks, and rename it if they pass."""
    with _claimed(scratch or target.parent, _SUFFIX) as (path, file):
        if durable:
            with _flushing(file, pieces):
                yield path
        else:
            file.writelines(pieces)
            file.flush()
            yield path
        if sys.platform == "win32":
            file.close()
        rename(path, target)


@contextmanager
def _flushing(file: BinaryIO, pieces: Iterable[bytes | memoryview]) -> Iterator[None]:
    """Write `pieces`. A second thread flushes them to disk meanwhile, and is done when the block ends."""
    flushes: list[Future[None]] = []
    with ThreadPoolExecutor(1) as flusher:
        unflushed_bytes = 0
        for piece in pieces:
            unflushed_bytes += file.write(piece)
            if unflushed_bytes >= _FLUSH_BYTES and (not flushes or flushes[-1].done()):
                flushes.append(flusher.submit(os.fsync, file.fileno()))
                unflushed_bytes = 0
        file.flush()
        flushes.append(flusher.submit(os.fsync, file.fileno()))
        yield
    for flush in flushes:  # Linux reports a lost write to one flush only, so the last does not speak for all
        flush.result()


def write_file(target: Path, *pieces: bytes | memoryview) -> None:
    """Write a file and its folders, over whatever is there. Raises CookError if that cannot be done."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target, pieces, durable=False):
            pass
    except OSError as problem:
        raise unwritable(target, problem) from None


def unwritable(target: Path, problem: OSError | UnicodeError) -> CookError:
    in_the_way = isinstance(problem, FileExistsError | NotADirectoryError)
    reason = (
        "a file stands where its folder should be"
        if in_the_way
        else getattr(problem, "strerror", None) or str(problem)
    )
    return failure(
        "output-unwritable",
        f"{target} cannot be written: {reason}.",
        "Choose another place with -o, or make room, grant access and close any program that holds the file.",
        target,
    )
