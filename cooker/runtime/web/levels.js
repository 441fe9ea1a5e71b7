// The sizes of the levels in a chunk.

import { BLOCKS, TRAITS } from "./format.js";

/** The [width, height] of a level, from the record of that level or of a finer one of its chain. */
export function levelSize(terrain, { kind, component, width, height, first_lod: first }, level) {
  if (level === first) return [width, height];
  if (TRAITS[kind].levels === "mips")
    return [width, height].map((side) => Math.max(1, side >> (level - first)));
  const side = terrain.ringOf(component).side(level);
  return [side, side];
}

export function imageBytes(format, [width, height]) {
  const { side, bytes } = BLOCKS[format];
  return Math.ceil(width / side) * Math.ceil(height / side) * bytes;
}
