// Which layers show at a place, from the finest weights or alpha maps that the device has.

import { Kind, WHOLE_TERRAIN } from "./runtime/format.js";
import { locate } from "./runtime/ground.js";
import { Material, NONE } from "./runtime/terrain.js";

/**
 * As {shares, places}. `shares` has [layer, share] for each layer, and `places` are of the chunks that those
 * are read from. Until all of them are held, it lists the layers that may show there, with no shares.
 */
export function paintAt(loading, x, z) {
  const { terrain, scene } = loading;
  const { material, paint_texels: finestTexels } = terrain.record;
  if (material === Material.none) return { shares: [], places: [] };
  const mip = scene.device.paint_mip;
  const texels = finestTexels >> mip;
  const steps = Math.max(1, texels - 1);
  const at = locate(terrain, x, z, steps);
  const section = at.map(({ quad }) => Math.floor(quad / steps));
  const places = [];

  /** Bilinear, from 0 to 1, in the square of texels that is `square` from the image's corner; or NaN. */
  const sample = ([kind, unit, index], square, channel, channels) => {
    places.push(terrain.directory.find(kind, unit, index, mip));
    const level = loading.level(kind, unit, index, mip);
    if (!level) return NaN;
    const [column, row] = at.map(({ quad }, axis) => square[axis] * texels + (quad % steps));
    const [u, v] = at.map(({ along, share }) => along * share);
    const texel = (i, j) => level.data[channels * ((row + j) * level.width + column + i) + channel];
    const between = (j) => texel(0, j) * (1 - u) + texel(1, j) * u;
    return (between(0) * (1 - v) + between(1) * v) / 255;
  };
  const shares = (material === Material.splats ? splatShares : weightShares)(terrain, section, sample);
  return { shares, places: [...new Set(places)].filter((place) => place !== undefined) };
}

function weightShares({ components, rings, record }, section, sample) {
  const unit = rings[0].unitAt(...section);
  const { slots, weight_textures: textures, layer_mask: mask } = components.row(unit);
  if (!textures) return [[mask.toString(2).length - 1, 1]];
  const square = section.map((number) => number % record.sections);
  const shows = (layer) => layer !== NONE && (mask >> BigInt(layer)) & 1n;
  return slots.flatMap((layer, slot) =>
    shows(layer) ? [[layer, sample([Kind.weights, unit, slot >> 2], square, slot & 3, 4)]] : [],
  );
}

/** Each splat covers a share of all that lies under it. */
function splatShares({ tiles, splats, alphaPages, sectionCounts }, [x, z], sample) {
  const { base_layer: base, first_splat: first, splat_count: count } = tiles.row(z * sectionCounts[0] + x);
  const shares = new Map([[base, 1]]);
  for (let splat = first; splat < first + count; splat++) {
    const { layer, page, cell } = splats.row(splat);
    const { columns } = alphaPages[page];
    const square = [cell % columns, Math.floor(cell / columns)];
    const alpha = sample([Kind.alphaAtlas, WHOLE_TERRAIN, page], square, 0, 1);
    for (const [under, share] of shares) shares.set(under, share * (1 - alpha));
    shares.set(layer, (shares.get(layer) ?? 0) + alpha);
  }
  return [...shares];
}
