// Checks of the tables: their shapes, and every number that something is looked up by or counted to.

import { Kind, LIMITS, PART_HEADER_BYTES, ROWS, TRAITS } from "../format.js";
import { Material, NONE } from "../terrain.js";
import { Expect } from "./expect.js";

const HUGE = 1e15; // metres; far past any world, and far from overflow
const SURFACE_MAPS = Object.values(TRAITS).filter(({ texels }) => texels);
const lastSeamlessMip = (texels) => Math.max(0, Math.log2(texels) - 1);

/** All that must hold before a Terrain is made of the tables. */
export function checkShapes(tables) {
  new Expect("terrain").equal("the number of rows", tables.of(Kind.terrain).length, 1);
  const record = tables.of(Kind.terrain).row(0);
  checkTerrain(record);
  const [across, down] = record.components.map((count) => count * record.sections);
  const shapes = {
    [Kind.lods]: [record.lod_count, 1],
    [Kind.components]: record.components,
    [Kind.corners]: [across + 1, down + 1],
    [Kind.sections]: [across, down],
    ...(record.material === Material.splats && { [Kind.tiles]: [across, down] }),
  };
  for (const kind of Object.keys(ROWS).map(Number)) {
    const [expect, shape] = [new Expect(TRAITS[kind].name), shapes[kind]];
    const records = tables.directory.places(kind).map((place) => tables.directory.record(place));
    const [first, end] = kind === Kind.sections ? [record.first_lod, record.lod_count] : [0, 1];
    if (shape) expect.equal("the number of chunks", records.length, end - first);
    records.forEach(({ first_lod: lod, width, height }, n) => {
      expect.equal("first_lod", lod, first + n);
      expect.equal("width", width, shape?.[0] ?? width);
      expect.equal("height", height, shape?.[1] ?? 1);
    });
  }
  new Expect("rings").within("the number of rows", tables.of(Kind.rings).length, 0, LIMITS.rings);
}

function checkTerrain(record) {
  const expect = new Expect("terrain");
  const { section_quads: quads, sections, components, lod_count: lodCount } = record;
  expect.oneOf("section_quads", quads, LIMITS.sectionQuads);
  expect.oneOf("sections", sections, LIMITS.sectionCounts);
  expect.within("lod_count", lodCount, 1, Math.floor(Math.log2(quads)) + 1);
  expect.below("first_lod", record.first_lod, lodCount);
  expect.within("components", components, 1, (LIMITS.side - 1) / (quads * sections));
  expect.within("the number of components", components[0] * components[1], 1, LIMITS.components);
  for (const field of ["cell_size", "height_scale"]) expect.within(field, record[field], 1 / HUGE, HUGE);
  for (const field of ["origin", "height_offset", "sun_direction"])
    expect.within(field, record[field], -HUGE, HUGE);
  expect.within("far_distance", record.far_distance, 0, HUGE);
  expect.within("color_tint", record.color_tint, 0, record.color_texels ? 1 : 0);
  expect.oneOf("geometry", record.geometry, [0, 1]);
  expect.oneOf("material", record.material, Object.values(Material));
  expect.oneOf("index_bytes", record.index_bytes, [2, 4]);
  if (record.collision_lod !== NONE) expect.below("collision_lod", record.collision_lod, lodCount);
  if (record.shade_cells) expect.within("shade_softness", record.shade_softness, 1 / HUGE, HUGE);
  if (record.ground_size.some(Boolean)) {
    components.forEach((count, axis) =>
      expect.within("ground_size", record.ground_size[axis], 2, count * sections * quads + 1),
    );
  }
  const isNeeded = { normal_texels: record.geometry === 1, paint_texels: record.material !== Material.none };
  for (const { texels, bias } of SURFACE_MAPS) {
    expect.within(bias, record[bias], 0, lastSeamlessMip(record[texels]));
    if (!record[texels] && !isNeeded[texels]) continue;
    expect.powerOfTwo(texels, record[texels], 2, (LIMITS.textureSide << record[bias]) / sections);
  }
}

export function checkTables(terrain) {
  const checks = { lods, rings, devices, sections, layers, maps, atlases, tiles, components, parts };
  for (const [name, check] of Object.entries(checks)) check(terrain, new Expect(name));
}

function lods({ record, lods: rows }, expect) {
  rows.forEach(({ section_quads: quads, morph_start: start, morph_end: end }, lod) => {
    expect.equal("section_quads", quads, Math.max(1, record.section_quads >> lod));
    expect.within("morph_start", start, 0, Number.MAX_VALUE);
    expect.within("the length of a morph", end - start, Number.MIN_VALUE, Number.MAX_VALUE);
  });
}

function rings({ record, rings: [, ...groups], rings: all }, expect) {
  for (const { number, start, sections: count, finest, texels } of groups) {
    expect.within("start", start, all[number - 1].start, HUGE);
    expect.powerOfTwo("sections a side", count, 2 * all[number - 1].sections, LIMITS.groupSections);
    expect.within("first_lod", finest.first_lod, record.first_lod, record.lod_count - 1);
    expect.powerOfTwo("normal_texels", texels.normal_texels, 2, LIMITS.textureSide);
    for (const { texels: field, bias } of SURFACE_MAPS) {
      expect.within(bias, finest[bias], record[bias], lastSeamlessMip(texels[field]));
    }
  }
}

function devices({ record, devices: rows, lastLod }, expect) {
  expect.within("the number of rows", rows.length, 1, Infinity);
  for (const device of rows) {
    expect.within("first_lod", device.first_lod, record.first_lod, lastLod);
    expect.within("collision_index", device.collision_index, 0, Math.max(0, lastLod - record.collision_lod));
    for (const { texels, bias } of SURFACE_MAPS) {
      expect.within(bias, device[bias], record[bias], lastSeamlessMip(record[texels]));
    }
  }
}

function sections(terrain, expect) {
  terrain.sectionTables.forEach((table, lod) => {
    const most = 6 * terrain.lods[lod].section_quads ** 2;
    for (let row = 0; row < table.length; row++) {
      expect.within("index_count", table.get(row, "index_count"), 0, most);
      expect.equal("the indices past a section's last quad", table.get(row, "index_count") % 6, 0);
    }
  });
}

function layers({ record, layers: rows, physicalMaterials, colorPages }, expect) {
  expect.within("the number of rows", rows.length, ...(record.material ? [1, LIMITS.layers] : [0, 0]));
  for (const layer of rows) {
    expect.within("uv_scale", layer.uv_scale, -HUGE, HUGE);
    for (const field of ["tint", "height_grain", "rectangle"]) expect.within(field, layer[field], 0, 1);
    expect.below("physical_material", layer.physical_material, physicalMaterials.length);
    if (record.material !== Material.splats) continue;
    expect.below("page", layer.page, colorPages.length);
    expect.within("the start of its rectangle", layer.rectangle.slice(0, 2), 0, 0.9999);
  }
}

function maps({ record, maps: rows }, expect) {
  for (const { distance, texels } of rows) {
    expect.within("distance", distance, 0, HUGE);
    expect.powerOfTwo("texels", texels, 2, LIMITS.textureSide / record.sections);
  }
}

function atlases({ record, colorPages, alphaPages, sectionCounts }, expect) {
  if (record.material !== Material.splats)
    expect.equal("the pages", colorPages.length + alphaPages.length, 0);
  for (const pages of [colorPages, alphaPages]) {
    pages.forEach(({ page, columns, rows, ground }, n) => {
      expect.equal("page", page, n);
      expect.within("columns and rows", [columns, rows], 1, pages === colorPages ? 4 : LIMITS.textureSide);
      for (const axis of [0, 1]) expect.within("ground", ground[axis + 2], ground[axis], sectionCounts[axis]);
    });
  }
}

function tiles({ tiles: table, splats, layers: rows, alphaPages }, expect) {
  let splatCount = 0;
  for (let tile = 0; tile < table.length; tile++) {
    expect.equal("first_splat", table.get(tile, "first_splat"), splatCount);
    expect.below("base_layer", table.get(tile, "base_layer"), rows.length);
    expect.below("alpha_page", table.get(tile, "alpha_page"), Math.max(1, alphaPages.length));
    splatCount += table.get(tile, "splat_count");
  }
  expect.equal("the number of splats", splats.length, splatCount);
  for (let splat = 0; splat < splats.length; splat++) {
    const page = splats.get(splat, "page");
    expect.below("a splat's layer", splats.get(splat, "layer"), rows.length);
    expect.below("a splat's page", page, alphaPages.length);
    expect.below(
      "a splat's cell",
      splats.get(splat, "cell"),
      alphaPages[page].columns * alphaPages[page].rows,
    );
  }
}

function components({ record, components: table, layers: rows }, expect) {
  const hasWeights = TRAITS[Kind.weights].materials.includes(record.material);
  for (let row = 0; row < table.length; row++) {
    expect.below(
      "a slot",
      table.get(row, "slots").filter((slot) => slot !== NONE),
      rows.length,
    );
    expect.within("layer_mask", table.get(row, "layer_mask"), 0n, (1n << BigInt(rows.length)) - 1n);
    expect.within("weight_textures", table.get(row, "weight_textures"), 0, hasWeights ? 4 : 0);
  }
}

function parts({ parts: { all }, sectionCounts }, expect) {
  for (const { bytes, box } of all) {
    expect.within("file_bytes", bytes, PART_HEADER_BYTES + 1, 2 ** 40);
    for (const axis of [0, 1]) expect.within("ground", box[axis + 2], box[axis] + 1, sectionCounts[axis]);
  }
}
