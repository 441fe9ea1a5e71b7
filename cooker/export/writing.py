"""The one place where an export meets the disk."""

import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from cooker.atomic import refuse_to_replace, unwritable, write_file
from cooker.export.exporters import EXPORTERS, FileExporter, FolderExporter
from cooker.export.names import terrain_stem
from cooker.export.options import Options
from cooker.findings import failure
from cooker.package.reader import Package


@dataclass(frozen=True)
class Written:
    path: Path  # the one file, or the folder
    files: dict[Path, int]  # each file's bytes


def export(package: Package, product: str, output: str, options: Options) -> Written:
    """Write one of EXPORTERS to `output`, which is text because a closing separator means a folder."""
    exporter = EXPORTERS[product]
    package.check_checksums()
    try:
        _spare_package(package, Path(output))
        if isinstance(exporter, FolderExporter):
            return _write_folder(package, exporter, Path(output), exporter.make(package, options))
        target = _file_target(package, exporter, output, options)
        _spare_package(package, target)
    except OSError as problem:
        raise unwritable(Path(output), problem) from None
    data = exporter.make(package, replace(options, suffix=target.suffix))
    write_file(target, data)
    return Written(target, {target: len(data)})


def _file_target(package: Package, exporter: FileExporter, output: str, options: Options) -> Path:
    path = Path(output)
    if path.is_dir() or output.endswith(("/", os.sep)) or not (path.suffix or path.exists()):
        label = exporter.label.format(lod=options.lod_of(package))
        return path / f"{terrain_stem(package)}_{label}{exporter.suffixes[0]}"
    if path.suffix.lower() not in exporter.suffixes:
        message = f"{path} has no extension that this export writes: {', '.join(exporter.suffixes)}."
        raise failure("file-format", message, "Use one, or end the name with / for a folder.", path)
    return path


def _spare_package(package: Package, target: Path) -> None:
    refuse_to_replace(target, [Path(package.path)], "the package that is being exported")


def _write_folder(
    package: Package, exporter: FolderExporter, folder: Path, files: Iterable[tuple[str, bytes]]
) -> Written:
    """Files are gathered aside first, so that an export that fails or is refused replaces nothing."""
    pending = iter(files)
    first = next(pending)  # a package that lacks the product says so before any folder is made
    folder.mkdir(parents=True, exist_ok=True)
    index = folder / exporter.index
    holds_export = index.is_file() and exporter.mark in index.read_bytes()
    sizes: dict[Path, int] = {}
    with tempfile.TemporaryDirectory(prefix=".cooker-", dir=folder) as aside:
        for name, data in chain([first], pending):
            if (folder / name).exists():
                _require_replaceable(package, folder / name, data, holds_export=holds_export)
            Path(aside, str(len(sizes))).write_bytes(data)
            sizes[folder / name] = len(data)
        for parent in sorted({target.parent for target in sizes}):
            parent.mkdir(parents=True, exist_ok=True)
        for number, target in enumerate(sizes):
            Path(aside, str(number)).replace(target)
    return Written(folder, sizes)


def _require_replaceable(package: Package, target: Path, data: bytes, *, holds_export: bool) -> None:
    _spare_package(package, target)
    if target.is_file() and holds_export:
        return
    if not target.is_file() or target.stat().st_size != len(data) or target.read_bytes() != data:
        message = f"{target} exists, and is no part of an earlier export."
        raise failure("output-exists", message, "Move it away, or choose another folder with -o.", target)
