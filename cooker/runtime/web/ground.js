// The height of the ground, for the altitude of drawing rule 1. Places are clamped to the ground.

import { Kind } from "./format.js";

/**
 * In a grid of `quads` a section, for x and z: the `quad` that holds a place, and how far `along` it that lies.
 * A quad that straddles the ground's edge ends there, and is only a `share` of a whole one. A place on a border
 * lies in the same section in every grid.
 */
export function locate({ record, groundSize, sectionSize }, x, z, quads) {
  return [x, z].map((place, axis) => {
    const extent = ((groundSize[axis] - 1) * quads) / record.section_quads;
    const inSections = Math.max((place - record.origin[axis]) / sectionSize[axis], 0) || 0;
    const at = Math.min(inSections * quads, extent);
    const quad = Math.min(Math.floor(at), Math.ceil(extent) - 1, (Math.floor(inSections) + 1) * quads - 1);
    const share = Math.min(1, extent - quad);
    return { quad, along: (at - quad) / share, share };
  });
}

/** Of the vertex at a place in a level of a unit's heights. */
export function heightValue(terrain, ring, data, vertex) {
  const [first, second] = [data[4 * vertex], data[4 * vertex + 1]];
  return terrain.heightKind(ring) === Kind.heightTexture ? first * 256 + second : first + second * 256;
}

/** `value(i, j)` gives the quad's corners. */
function triangleHeight(terrain, across, down, value) {
  const [first, last] = [value(0, 0), value(1, 1)];
  const [major, minor, middle] =
    across.along >= down.along
      ? [across.along, down.along, value(1, 0)]
      : [down.along, across.along, value(0, 1)];
  return terrain.metres(first + major * (middle - first) + minor * (last - middle));
}

/**
 * The heights from which a device's altitude counts, as {ring, unit, lod, place}: the component's at its first
 * LOD, or where those are missing, the root's.
 */
export function groundChunk(terrain, device, x, z) {
  const { directory, parts, rings } = terrain;
  const quads = terrain.lods[device.first_lod].section_quads;
  const section = locate(terrain, x, z, quads).map(({ quad }) => Math.floor(quad / quads));
  const chunk = (ring, lod) => {
    const unit = ring.unitAt(...section);
    return { ring, unit, lod, place: directory.find(terrain.heightKind(ring), unit, 0, lod) };
  };
  const own = chunk(rings[0], device.first_lod);
  if (!parts.isMissing(own.place)) return own;
  const outermost = [...terrain.lods.keys()].slice(device.first_lod).map((lod) => chunk(rings.at(-1), lod));
  return outermost.find(({ place }) => place !== undefined && parts.of(place) < 0);
}

/** Metres of a LOD's unmorphed triangles. `level` is that LOD of the heights of a ring's unit, from a store. */
export function groundHeight(terrain, ring, x, z, lod, { data, width }) {
  const quads = terrain.lods[lod].section_quads;
  const [across, down] = locate(terrain, x, z, quads);
  // A unit's image repeats the border of each section before this one.
  const [column, row] = [across, down].map(({ quad }) => {
    const inside = quad % (ring.sections * quads);
    return inside + Math.floor(inside / quads);
  });
  const value = (i, j) => heightValue(terrain, ring, data, (row + j) * width + column + i);
  return triangleHeight(terrain, across, down, value);
}

/** An estimate from the table of corners, for ground whose heights are not held. */
export function roughGroundHeight(terrain, x, z) {
  const [across, down] = locate(terrain, x, z, 1);
  return triangleHeight(terrain, across, down, (i, j) =>
    terrain.corners.get((down.quad + j) * (terrain.sectionCounts[0] + 1) + across.quad + i, "height"),
  );
}
