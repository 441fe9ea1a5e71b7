"""The report as one HTML page that needs no other file, and no script."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from cooker import __version__
from cooker.findings import Finding
from cooker.package.format import format_name
from cooker.package.kinds import Kind
from cooker.package.reader import Package
from cooker.reports.changes import Change
from cooker.reports.html import tables
from cooker.reports.html.heat import heat_maps
from cooker.reports.html.maps import height_bands, shaded_map
from cooker.reports.html.markup import Content, Html, block, tag
from cooker.reports.html.pictures import data_address, layer_swatches, thumbnail
from cooker.reports.html.relief import draw_relief
from cooker.reports.html.savings import savings
from cooker.reports.html.verdict import PathShortener, run_verdict
from cooker.reports.runs import TerrainRun
from cooker.reports.summary import Report, summarize
from cooker.reports.text import size_text

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_SHOWN_PAGES = 4  # of each kind of atlas
_ATLAS_SIDE = 512
_ATLAS_KINDS = [kind for kind in Kind if kind.traits.index in ("page", "palette")]

Adviser = Callable[[Package], Sequence[Change]]  # gives the settings that would save most


@dataclass(frozen=True)
class _Column:
    package: Package
    refused: bool = False


def report_page(
    packages: Sequence[Package], verdict: Html | None = None, adviser: Adviser | None = None
) -> str:
    """The page for any number of terrains, each with its platforms side by side. It is all ASCII."""
    terrains = [[_Column(one) for one in found] for found in _by_terrain(packages)]
    return _page(terrains, verdict, "terrain report", adviser, of_a_run=False)


def run_page(
    runs: Sequence[TerrainRun],
    packages: Mapping[str, Package],
    findings: Sequence[Finding],
    shorten: PathShortener,
    adviser: Adviser | None = None,
) -> str:
    """The page of a cook, failures first. `packages` are by their reports' paths, refused ones too."""
    terrains = [
        [
            _Column(packages[one.report.path], refused=not one.written)
            for one in sorted(run.platforms, key=lambda one: one.written)
            if one.report is not None and one.report.path in packages
        ]
        for run in sorted(runs, key=lambda run: not run.failed)
    ]
    title = "cook failed" if any(one.severity == "error" for one in findings) else "cook succeeded"
    return _page(
        list(filter(None, terrains)), run_verdict(runs, findings, shorten), title, adviser, of_a_run=True
    )


def _page(
    terrains: list[list[_Column]],
    verdict: Html | None,
    title: str,
    adviser: Adviser | None,
    *,
    of_a_run: bool,
) -> str:
    names = [found[0].package.manifest.name for found in terrains]
    links = (tag("a", name, href=f"#terrain-{number}") for number, name in enumerate(names))
    parts = [_terrain(number, found, adviser, of_a_run=of_a_run) for number, found in enumerate(terrains)]
    articles, rules = [article for article, _ in parts], [rule for _, rule in parts]
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", f"{', '.join(dict.fromkeys(names)) or 'cooker'}: {title}"),
        tag("link", rel="icon", href="data:,"),
        tag("style", Html(files(__package__).joinpath("page.css").read_text(encoding="utf-8")), rules),
    )
    body = tag(
        "body",
        verdict,
        tag("nav", links) if len(names) > 1 else None,
        articles,
        tag("footer", f"cooker {__version__}"),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode(
        "ascii", "xmlcharrefreplace"
    ).decode()


def _by_terrain(packages: Sequence[Package]) -> list[list[Package]]:
    """Two levels may have one name, so the ground must agree too."""
    terrains: dict[object, list[Package]] = {}
    for package in packages:
        ground = package.layout, package.ground_size, package.space, package.table(Kind.CORNERS).tobytes()
        key = package.manifest.name, ground
        terrains.setdefault(key, []).append(package)
    return list(terrains.values())


def _labelled(columns: list[_Column]) -> dict[str, _Column]:
    totals, seen = Counter(column.package.manifest.platform for column in columns), Counter[str]()
    labelled = {}
    for column in columns:
        platform = column.package.manifest.platform
        seen[platform] += 1
        label = f"{platform} ({seen[platform]})" if totals[platform] > 1 else platform
        labelled[f"{label} (refused)" if column.refused else label] = column
    return labelled


def _terrain(
    number: int, found: list[_Column], adviser: Adviser | None, *, of_a_run: bool
) -> tuple[Html, Html]:
    """Its part of the page, and the CSS rule that holds its shading once for all its heat maps."""
    columns = _labelled(found)
    packages = {label: column.package for label, column in columns.items()}
    reports = {label: summarize(package) for label, package in packages.items()}
    richest = max(packages, key=lambda label: (len(packages[label].layer_names), -packages[label].lods.start))
    package, report = packages[richest], reports[richest]
    relief = draw_relief(package)
    article = tag(
        "article",
        tag(
            "header",
            tag("p.eyebrow", "Terrain report"),
            tag("h1", report.name),
            tag("p.lead", ", ".join(packages)),
        ),
        tag(
            "div.hero",
            shaded_map(package, report, relief.picture),
            tag(
                "aside",
                _facts(package, report),
                _layers(package, report) or height_bands(report, relief.height_shares),
            ),
        ),
        tables.budgets(reports, of_a_run=of_a_run),
        None if adviser is None else savings({label: adviser(one) for label, one in packages.items()}),
        tables.platforms(reports),
        tables.memory(reports),
        heat_maps(packages, f"relief-{number}"),
        tables.lods(reports),
        tables.rings(reports),
        _atlases(packages),
        id=f"terrain-{number}",
    )
    return article, Html(
        f".relief-{number}{{background-image:url({data_address(relief.shading, photo=True)})}}"
    )


def _facts(package: Package, report: Report) -> Html:
    def pair(values: Sequence[float]) -> str:
        return " × ".join(f"{value:,.6g}" for value in values)

    fitted = "" if report.source_size == report.ground_size else f"fitted from {pair(report.source_size)}; "
    padded = "" if report.ground_size == report.size else f"padded to {pair(report.size)}; "
    low, high = report.height_span_metres
    unit, metres = ("km", 1000) if max(report.world_size) >= 1000 else ("m", 1)
    ground = " × ".join(f"{side / metres:.3g}" for side in report.world_size) + f" {unit}"
    digits = int(high - low < 100)
    facts = {
        "Ground": (ground, f"cells of {pair(report.cell_size)} m"),
        "Heights": (
            f"{low:,.{digits}f} to {high:,.{digits}f} m",
            f"in steps of {report.height_scale * 1000:.3g} mm",
        ),
        "Vertices": (
            pair(report.ground_size),
            f"{fitted}{padded}{math.prod(package.ground_steps()):,} sections",
        ),
        "Components": (pair(package.ground_components), package.grid.describe()),
    }
    if report.components_with_holes:
        facts["Holes"] = (
            f"in {report.components_with_holes:,} of {math.prod(package.ground_components):,}",
            "black on the map",
        )
    x, y, z = package.terrain["sun_direction"].tolist()
    if y > 0:
        elevation, azimuth = np.degrees([np.arctan2(y, np.hypot(x, z)), np.arctan2(x, -z)])
        facts["Sun"] = f"{elevation:.0f}° high", f"at azimuth {azimuth % 360:.0f}°, baked"
    return tag(
        "dl",
        (
            tag("div", tag("dt", name), tag("dd", value, tag("small", more)))
            for name, (value, more) in facts.items()
        ),
    )


def _layers(package: Package, report: Report) -> Content:
    if report.material is None:
        return None
    shares, items = report.material.layer_shares, []
    for name, swatch in zip(package.layer_names, layer_swatches(package, 64), strict=True):
        share = min(1.0, max(0.0, shares.get(name, 0.0)))
        words = tag("div", tag("span", name), tag("small", f"{share:.1%}"))
        track = tag("div.track", tag("i", style=f"width:{share:.1%}"))
        items.append(
            tag("li", tag("img", src=data_address(swatch, photo=True), alt=""), tag("div", words, track))
        )
    return tag("h3", "Layers, by share of the ground"), tag("ul.layers" + ".many" * (len(items) > 8), items)


def _atlases(packages: Mapping[str, Package]) -> Html | None:
    figures = [
        figure
        for label, package in packages.items()
        for kind in _ATLAS_KINDS
        for figure in _pages(label, package, kind)
    ]
    if not figures:
        return None
    return block(
        "Atlases", "Decoded from the package, as the GPU would see them.", tag("div.atlases", figures)
    )


def _pages(label: str, package: Package, kind: Kind) -> list[Html]:
    records, atlases = package.records_of(kind), package.table(Kind.ATLASES)
    indices, cells = np.unique(records["index"]).tolist(), atlases[atlases["kind"] == kind]
    figures = []
    absent = set(records["index"][~package.is_present(records)].tolist())
    for index in [one for one in indices if one not in absent][:_SHOWN_PAGES]:
        chain = records[records["index"] == index]
        pixels = thumbnail(package, kind, index, _ATLAS_SIDE // (2 if kind == Kind.MONOCHROME else 1))
        if kind == Kind.MONOCHROME:
            picture = np.block([[pixels[..., 0], pixels[..., 1]], [pixels[..., 2], pixels[..., 3]]])
        else:
            picture = pixels[..., 0] if kind == Kind.ALPHA_ATLAS else pixels[..., :3]
        top = chain[0]
        facts = [
            f"{top['width']}×{top['height']}",
            format_name(top["format"]),
            size_text(int(chain["decoded_bytes"].sum())),
        ]
        if index < len(cells):
            page = cells[index]
            facts.append(f"{page['cells_used']:,} of {int(page['columns']) * int(page['rows']):,} cells")
        title = f"{kind.traits.label.capitalize()} {index + 1} of {len(indices)}"
        image = tag("img", src=data_address(picture, photo=kind != Kind.ALPHA_ATLAS), alt=title)
        caption = tag("figcaption", tag("b", label), tag("span", title), tag("div.remark", ", ".join(facts)))
        figures.append(tag("figure", image, caption))
    return figures
