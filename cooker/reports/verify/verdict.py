"""Proving a package sound from its bytes alone."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cooker.findings import CookError, Finding, error
from cooker.package.format import WHOLE_TERRAIN
from cooker.package.kinds import SURFACE_MAPS, Kind
from cooker.package.parts import Part
from cooker.package.places import Locator
from cooker.package.reader import Package, open_package
from cooker.reports.strips import strips
from cooker.reports.verify.groups import GroupCheck
from cooker.reports.verify.heights import HeightCheck
from cooker.reports.verify.indices import IndexCheck
from cooker.reports.verify.maps import MapCheck
from cooker.reports.verify.proof import LISTED_FAULTS, PROPERTIES, Fault, Proof
from cooker.reports.verify.splats import SplatCheck
from cooker.reports.verify.tables import check_costs, check_tables

_READ_BY_CHECKS = (
    *SURFACE_MAPS,
    Kind.INDICES,
    Kind.HEIGHT_TEXTURE,
    Kind.VERTICES,
    Kind.COLLISION,
    Kind.SHADE,
    Kind.MAP,
)
_FIX = "Cook it again. If it still fails, the cooker is at fault: report this message."


@dataclass(frozen=True)
class Verdict:
    """A property that is neither proved nor broken has nothing to apply to, or the file could not be read."""

    path: str
    sound: bool
    proved: list[str]
    broken: dict[str, int]  # how many faults each has
    faults: list[Fault]  # the first few of each
    missing_parts: list[str]  # their paths


def verify_package(package: Package) -> Verdict:
    """Raises CookError if a chunk is damaged. Holds one row of each ring's units in memory.

    With parts missing, it proves only the checksums of the others and what the tables say.
    """
    proof, missing = Proof(), package.missing_parts()
    _check_chunks(package, proof, read_later=() if missing else _READ_BY_CHECKS)
    check_tables(package, proof)
    if not missing:
        _check_ground(package, proof)
    if not proof.faults:  # costs follow from the tables, and mean nothing if those are wrong
        check_costs(package, proof)
    tested = sorted(proof.failures, key=PROPERTIES.index)
    return Verdict(
        package.path,
        not proof.faults and not missing,
        [name for name in tested if not proof.failures[name]],
        {name: proof.failures[name] for name in tested if proof.failures[name]},
        sorted(proof.faults, key=lambda fault: PROPERTIES.index(fault.property)),
        [str(part.path) for part in missing],
    )


def _check_ground(package: Package, proof: Proof) -> None:
    indices, heights = IndexCheck(package, proof), HeightCheck(package, proof)
    groups = GroupCheck(package, proof)
    checks = [indices.strip, heights.strip, groups.strip, MapCheck(package, proof, groups).strip]
    indices.shared()
    if package.has_tiles:
        splats = SplatCheck(package, proof)
        splats.shared()
        checks.append(splats.strip)
    for strip in strips(package):
        for check in checks:
            check(strip)
    heights.finish()


def _check_chunks(package: Package, proof: Proof, read_later: tuple[Kind, ...]) -> None:
    """Every checksum holds, and every chunk decodes, save the units' chunks that later checks read."""
    package.check_checksums(package.present_parts())
    records = package.records[package.is_present(package.records)]
    left = np.isin(records["kind"], read_later) & (records["component"] != WHOLE_TERRAIN)
    for record in records[np.isin(records["kind"], list(Kind)) & ~left]:
        package.read(record)
    proof.failures["checksums"] = 0


def verify_file(path: str | Path) -> tuple[Verdict, list[Finding]]:
    """The verdict on a file in any state, and a finding for each thing that is wrong with it."""
    missing: list[Part] = []
    try:
        with open_package(path) as package:
            missing = package.missing_parts()
            verdict = verify_package(package)
        findings = _findings(verdict, package.locator)
    except CookError as problem:
        verdict = Verdict(str(path), False, [], {}, [], [str(part.path) for part in missing])
        findings = list(problem.findings)
    return verdict, [*(part.missing() for part in missing), *findings]


def _findings(verdict: Verdict, locator: Locator) -> list[Finding]:
    findings = []
    for name, count in verdict.broken.items():
        findings += [
            _finding(verdict.path, fault, locator) for fault in verdict.faults if fault.property == name
        ]
        if count > LISTED_FAULTS:
            message = f"{findings[-1].message} It breaks it in {count - LISTED_FAULTS:,} more places."
            findings[-1] = replace(findings[-1], message=message)
    return findings


def _finding(path: str, fault: Fault, locator: Locator) -> Finding:
    breaks, level = f'{path} breaks "{fault.property}"', "" if fault.lod is None else f" at LOD {fault.lod}"
    if fault.component is None:
        return error("package-unsound", f"{breaks}{level}: {fault.what}.", _FIX, path)
    (x, z), place = fault.component, locator.component(*fault.component)
    message = f"{breaks} in component {x},{z}{level}: {fault.what}. That is around {place}."
    return error("package-unsound", message, _FIX, path).at(place)


def verdict_line(verdict: Verdict) -> str:
    if verdict.sound:
        return f"{verdict.path}: sound, {len(verdict.proved)} properties proved"
    if verdict.proved and not verdict.broken:
        count = len(verdict.missing_parts)
        return f"{verdict.path}: lacks {count:,} part{'s' if count > 1 else ''}; the other files are intact"
    if not verdict.broken:
        return f"{verdict.path}: cannot be read"
    return f"{verdict.path}: unsound, breaks {', '.join(verdict.broken)}"
