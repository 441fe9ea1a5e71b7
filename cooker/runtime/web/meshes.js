// The finest mesh that is held for a section, with its holes: what heights and rays are answered from.

import { Kind, WHOLE_TERRAIN } from "./format.js";
import { heightValue } from "./ground.js";

/** By a level of a unit's own indices: for each vertex of that LOD, 1 if a quad starts there. */
const solidQuads = new WeakMap();

function solidIn(terrain, ring, lod, level) {
  if (!solidQuads.has(level)) {
    const { buffer, byteOffset, byteLength } = level.data;
    const indices = new terrain.IndexArray(buffer, byteOffset, byteLength / terrain.record.index_bytes);
    const [solid, first] = [new Uint8Array(ring.side(lod) ** 2), ring.firstVertex(lod)];
    // The second of a quad's six indices is its (x, z) corner.
    for (let n = 1; n < indices.length; n += 6) solid[indices[n] - first] = 1;
    solidQuads.set(level, solid);
  }
  return solidQuads.get(level);
}

/**
 * Of the section (x, z), as {ring, lod, level, quads, metres(i, j), isHole(i, j)}, where i and j count that
 * section's vertices or quads. Undefined while nothing is held there.
 */
export function finestMesh(loading, x, z) {
  const { terrain, scene } = loading;
  for (let lod = scene.device.first_lod; lod <= terrain.lastLod; lod++) {
    for (const ring of terrain.rings) {
      const unit = ring.unitAt(x, z);
      const level = loading.level(terrain.heightKind(ring), unit, 0, lod);
      if (!level) continue;
      const quads = terrain.lods[lod].section_quads;
      const count = terrain.section(x, z, lod, "index_count");
      const isMixed =
        count > 0 && count < 6 * quads * quads && terrain.indexOwner(ring, unit)[0] !== WHOLE_TERRAIN;
      const indices = isMixed && loading.level(Kind.indices, unit, 0, lod);
      if (isMixed && !indices) continue;
      const first = ((z % ring.sections) * level.width + (x % ring.sections)) * (quads + 1);
      const vertex = (i, j) => first + j * level.width + i;
      return {
        ring,
        lod,
        level,
        quads,
        metres: (i, j) => terrain.metres(heightValue(terrain, ring, level.data, vertex(i, j))),
        isHole: (i, j) => (isMixed ? !solidIn(terrain, ring, lod, indices)[vertex(i, j)] : count === 0),
      };
    }
  }
}
