"""What a cook says of the limits on layers: where they are passed, what more would cost, and what is lost."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cooker.findings import Finding, error, note, warning
from cooker.limits import MAX_SLOTS, WEIGHT_CHANNELS
from cooker.package.format import Geometry
from cooker.package.kinds import Material
from cooker.project.plan import Plan
from cooker.project.target import Target
from cooker.reports.text import size_text
from cooker.surface.weights import texture_counts
from cooker.terrain.arrays import Array, Flags

_LISTED = 12  # overfull units that a finding spells out
_LEAST_KEPT = 0.9  # of a layer's paint; less is a warning


@dataclass(frozen=True)
class LayerLoss:
    kept: float  # the share of its paint
    worst_section: tuple[int, int]  # (x, z), where it loses most


def layer_names(plan: Plan, target: Target) -> list[str]:
    return [plan.project.layers[number].name for number in target.layers]


def overflow_errors(plan: Plan, target: Target, coverage: Array, limit: int, unit: str) -> Iterator[Finding]:
    """`coverage` [z, x, layers] is by `unit`, which is "component" or "block"."""
    places = np.argwhere(np.count_nonzero(coverage, axis=2) > limit).tolist()
    if not places:
        return
    names, (key, lossless) = layer_names(plan, target), _lossless_way(plan, target, coverage > 0, unit)
    fix = f'{lossless} Or set overflow = "reduce" under [material] to keep only {limit} there, or repaint'
    fix += ", or pick fewer with mobile_layers." if target.profile.mobile and unit == "component" else "."
    locate = plan.locator.section if unit == "block" else plan.locator.component
    for z, x in places[:_LISTED]:
        shares = coverage[z, x] / coverage[z, x].sum()
        layers = ", ".join(
            f"{names[layer]} {shares[layer]:.1%}" if shares[layer] >= 0.001 else f"{names[layer]} <0.1%"
            for layer in np.argsort(-shares, kind="stable")
            if shares[layer]
        )
        message = (
            f"On {target.name}, {unit} {x},{z} has {np.count_nonzero(shares)} layers, "
            f"and the limit is {limit}: {layers}. It lies around {locate(x, z)}."
        )
        yield error("layer-overflow", message, fix, plan.source, key=key).at(locate(x, z))
    if rest := places[_LISTED:]:
        listed = " ".join(f"{x},{z}" for z, x in rest[:64]) + (" …" if len(rest) > 64 else "")
        located = [locate(x, z) for z, x in rest[:64]]
        message = (
            f"On {target.name}, {len(rest):,} more {unit}s have over {limit} layers: {listed}. "
            f"The first lies around {located[0]}."
        )
        yield error("layer-overflow", message, fix, plan.source, key=key).at(*located)


def _lossless_way(plan: Plan, target: Target, used: Flags, unit: str) -> tuple[str, str]:
    """The key that would keep every layer, and a sentence on it."""
    most, table = int(used.sum(axis=2).max()), f"platforms.{target.name}"
    if unit == "block":
        key = "material.max_section_layers"
        return key, f"To keep every layer, set {key} = {most}, if your engine draws so many."
    if most > MAX_SLOTS:
        key = f"{table}.material"
        cost = "it takes a pass for each four layers of a section, and draws their colours alone"
        return key, f'To keep every layer, set {key} = "splats": {cost}.'
    changes = {}
    if target.material == Material.MONOCHROME and most > WEIGHT_CHANNELS:
        changes[f"{table}.material"] = '"weights"'
    if most > target.profile.max_layers:
        changes[f"{table}.max_layers"] = str(most)
    settings = " and ".join(f"{key} = {value}" for key, value in changes.items())
    return next(iter(changes)), f"To keep every layer, set {settings}: {_cost(plan, target, used)}."


def passes_notes(plan: Plan, target: Target, used: Flags) -> Iterator[Finding]:
    """A note if any component is drawn more than once. `used` [z, x, layers] is by component."""
    in_passes = target.material == Material.WEIGHTS and target.geometry == Geometry.BUFFERS
    if in_passes and texture_counts(used).max() > 1:
        z, x = divmod(int(used.sum(axis=2).argmax()), used.shape[1])
        place = plan.locator.component(x, z)
        message = f"On {target.name}, {_cost(plan, target, used)}. The most layers are {place.in_component}."
        yield note("layer-passes", message, file=plan.source).at(place)


def _cost(plan: Plan, target: Target, used: Flags) -> str:
    """Of the layers that do not fit in a component's first weight texture."""
    textures = texture_counts(used).astype(np.int64)
    further = np.maximum(textures - 1, 0)
    if not further.any():
        return "up to four layers take one pass and one weight texture"
    side = plan.layout.grid.sections * target.texels.paint_texels >> target.finest.paint_mip
    added_bytes = int(further.sum()) * side * side * WEIGHT_CHANNELS * 4 // 3
    drawing = (
        f"up to {textures.max()} passes when near, each with its draw call and triangles"
        if target.geometry == Geometry.BUFFERS
        else "a texture read for each layer that shows"
    )
    return (
        f"the components with over four layers ({np.count_nonzero(further):,} of {further.size:,}) "
        f"take {drawing}, and {size_text(added_bytes)} more of weights in all"
    )


def loss_findings(plan: Plan, target: Target, changed: float, losses: list[LayerLoss]) -> Iterator[Finding]:
    """`changed` is the share of all paint that moved; `losses` has each of the platform's layers."""
    by_name = dict(zip(layer_names(plan, target), losses, strict=True))
    least = min(by_name, key=lambda name: by_name[name].kept)
    place = plan.locator.section(*by_name[least].worst_section)
    message = (
        f"On {target.name}, dropping layers to meet the limit changed {changed:.2%} of the paint. "
        f'Layer "{least}" keeps least: {by_name[least].kept:.1%} of its own. '
        f"It loses most {place.in_component}."
    )
    yield note("layers-reduced", message, file=plan.source).at(place)
    for name, loss in by_name.items():
        if loss.kept < _LEAST_KEPT:
            place = plan.locator.section(*loss.worst_section)
            message = (
                f'On {target.name}, layer "{name}" keeps only {loss.kept:.1%} of its paint. '
                f"It loses most {place.in_component}."
            )
            fix = (
                'Paint fewer layers there, or remove overflow = "reduce" to be told what would keep them all.'
            )
            yield warning("layer-lost", message, fix, plan.source).at(place)
