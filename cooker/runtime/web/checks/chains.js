// Checks that a package has each buffer and texture that its tables promise, at the size that they give.

import { Feature, Format, Kind, LIMITS, TRAITS, WHOLE_TERRAIN } from "../format.js";
import { imageBytes, levelSize } from "../levels.js";
import { Material, NONE } from "../terrain.js";
import { Expect } from "./expect.js";

const numbers = (length) => Array.from({ length }, (_, n) => n);
const mips = (first, width, height = width) => ({
  first,
  width,
  height,
  end: first + 32 - Math.clz32(width | height),
});

export function checkChains(terrain) {
  const { directory } = terrain;
  const counts = new Map();
  const check = (kind, unit, index, shape) =>
    counts.set(kind, (counts.get(kind) ?? 0) + checkChain(terrain, kind, unit, index, shape));
  for (const ring of terrain.rings) checkRing(terrain, ring, check);
  checkComponents(terrain, check);
  checkSharedTextures(terrain, check);
  for (const kind of Object.values(Kind)) {
    const { name, use } = TRAITS[kind];
    if (use !== "table")
      new Expect(name).equal("the number of chunks", directory.count(kind), counts.get(kind) ?? 0);
  }
}

/**
 * A chain has the levels from `first` to before `end`, and starts with that `width` and `height`. Where no
 * level follows from the one before, `sizeAt(level)` gives each size instead. Returns its number of chunks.
 */
function checkChain(terrain, kind, unit, index, { first, end, width, height, sizeAt }) {
  const expect = new Expect(TRAITS[kind].name);
  const records = terrain.directory.places(kind, unit, index).map((place) => terrain.directory.record(place));
  const top = { kind, component: unit, first_lod: first, width, height };
  let level = first;
  for (const record of records) {
    expect.equal("first_lod", record.first_lod, level);
    expect.within("the last level", level + record.lod_count - 1, level, end - 1);
    expect.equal("format", record.format, records[0].format);
    const size = sizeAt?.(level) ?? levelSize(terrain, top, level);
    expect.equal("width", record.width, size[0]);
    expect.equal("height", record.height, size[1]);
    let bytes = 0;
    for (let n = 0; n < record.lod_count; n++)
      bytes += imageBytes(record.format, levelSize(terrain, record, level++));
    expect.equal("decoded_bytes", record.decoded_bytes, bytes);
    if (kind === Kind.indices)
      expect.equal("format", record.format, Format[`uint${8 * terrain.record.index_bytes}`]);
  }
  expect.equal("the number of levels", level - first, end - first);
  return records.length;
}

function checkRing(terrain, ring, check) {
  const lods = (sizeAt) => ({ first: ring.finest.first_lod, end: terrain.lods.length, sizeAt });
  const vertices = lods((lod) => [ring.side(lod), ring.side(lod)]);
  for (const kind of [Kind.grid, Kind.gridLods]) check(kind, WHOLE_TERRAIN, ring.number, vertices);
  check(
    Kind.indices,
    WHOLE_TERRAIN,
    ring.number,
    lods((lod) => [6, (ring.side(lod) - ring.sections) ** 2]),
  );
  for (const unit of ring.unitsIn([0, 0, ...terrain.sectionCounts])) {
    check(terrain.heightKind(ring), unit, 0, vertices);
    if (
      ring.number ? terrain.indexOwner(ring, unit)[0] === unit : terrain.components.get(unit, "has_holes")
    ) {
      check(
        Kind.indices,
        unit,
        0,
        lods((lod) => [6, quadCount(terrain, ring.box(unit), lod)]),
      );
    }
    for (const kind of [Kind.normals, Kind.light, Kind.farColor]) {
      if (ring.texels[TRAITS[kind].texels]) check(kind, unit, 0, surfaceMap(ring, kind));
    }
  }
}

function surfaceMap({ finest, texels, sections }, kind) {
  const first = finest[TRAITS[kind].bias];
  return mips(first, (texels[TRAITS[kind].texels] * sections) >> first);
}

function quadCount(terrain, [x0, z0, x1, z1], lod) {
  let indices = 0;
  for (let z = z0; z < z1; z++)
    for (let x = x0; x < x1; x++) indices += terrain.section(x, z, lod, "index_count");
  return indices / 6;
}

function checkComponents({ record, components, rings, lods, devices, maps }, check) {
  const samples = (steps) => ({ ...mips(0, record.sections * steps + 1), end: 1 });
  const hasCollision = record.collision_lod !== NONE;
  const heightfields = new Set(hasCollision ? devices.map((device) => device.collision_index) : []);
  for (let unit = 0; unit < components.length; unit++) {
    for (const index of numbers(components.get(unit, "weight_textures"))) {
      check(Kind.weights, unit, index, surfaceMap(rings[0], Kind.weights));
    }
    for (const index of heightfields) {
      check(Kind.collision, unit, index, samples(lods[record.collision_lod + index].section_quads));
    }
    if (record.shade_cells) check(Kind.shade, unit, 0, samples(record.shade_cells));
    maps.forEach(({ texels }, index) => check(Kind.map, unit, index, mips(0, record.sections * texels)));
  }
}

function checkSharedTextures(terrain, check) {
  const { record, layers, components, directory } = terrain;
  /** No table gives these sizes. */
  const checkAsStored = (kind, index) => {
    const [place] = directory.places(kind, WHOLE_TERRAIN, index);
    const size = ["width", "height"].map((field) => (place === undefined ? 1 : directory.get(place, field)));
    new Expect(TRAITS[kind].name).within("a side", size, 1, LIMITS.textureSide);
    check(kind, WHOLE_TERRAIN, index, mips(0, ...size));
  };
  if (record.material === Material.weights) {
    layers.forEach(({ has_normal: hasNormal, features }, layer) => {
      checkAsStored(Kind.layerColor, layer);
      if (hasNormal) checkAsStored(Kind.layerNormal, layer);
      if (features & Feature.height) checkAsStored(Kind.layerColorHeight, layer);
      if (features & Feature.surface) checkAsStored(Kind.layerSurface, layer);
    });
  }
  if (record.material === Material.monochrome) {
    const last = numbers(components.length).reduce(
      (most, unit) => Math.max(most, components.get(unit, "palette")),
      0,
    );
    for (const palette of numbers(last + 1)) checkAsStored(Kind.monochrome, palette);
  }
  for (const { kind, page, columns, rows, cell_texels: texels } of [
    ...terrain.colorPages,
    ...terrain.alphaPages,
  ]) {
    const first = kind === Kind.alphaAtlas ? record.paint_mip : 0;
    new Expect("atlases").within("a cell's side", texels >> first, 1, LIMITS.textureSide);
    check(kind, WHOLE_TERRAIN, page, mips(first, columns * (texels >> first), rows * (texels >> first)));
  }
}
