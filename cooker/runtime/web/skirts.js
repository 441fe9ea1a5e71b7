// Skirts, which join a section's border to a neighbour's coarser one: see "When parts are missing".

/** The step (x, z) to the neighbour on each side of a section, clockwise as seen from above. */
export const SIDES = [
  [0, -1],
  [1, 0],
  [0, 1],
  [-1, 0],
];

/** Of a skirt from one LOD to another. */
export function skirtIndexCount({ lods }, lod, coarseLod) {
  return 3 * (lods[lod].section_quads + lods[coarseLod].section_quads);
}

/** The indices of a side's vertices at a LOD, clockwise. */
function border({ lods }, { ring, x, z, side }, lod) {
  const [firstVertex, width] = [ring.firstVertex(lod), ring.side(lod)];
  const quads = lods[lod].section_quads;
  const [left, top] = [x, z].map((section) => (section % ring.sections) * (quads + 1));
  return Array.from({ length: quads + 1 }, (_, step) => {
    const i = [step, quads, quads - step, 0][side];
    const j = [0, step, quads, quads - step][side];
    return firstVertex + (top + j) * width + left + i;
  });
}

/** The triangle list of a call's range that has a `skirt`. */
export function skirtIndices(terrain, { lod, count, skirt }) {
  const [fine, coarse] = [border(terrain, skirt, lod), border(terrain, skirt, skirt.lod)];
  const indices = [];
  for (let a = 0, b = 0; indices.length < count;) {
    const stepsFine = (2 * a + 1) * (coarse.length - 1) <= (2 * b + 1) * (fine.length - 1);
    if (stepsFine) indices.push(fine[a], fine[++a], coarse[b]);
    else indices.push(fine[a], coarse[b + 1], coarse[b++]);
  }
  return indices;
}
