// A package's directory and tables. Fields with underscores are those of docs/format.md.

import { Feature, Kind, TRAITS, WHOLE_TERRAIN } from "./format.js";
import { Parts } from "./parts.js";
import { Ring } from "./rings.js";

export const Material = Object.freeze({ none: 0, weights: 1, monochrome: 2, splats: 3 });
export const NONE = 255;
const FULL_KINDS = [Kind.layerNormal, Kind.layerColorHeight, Kind.layerSurface];

export class Terrain {
  /** A PackageSource makes it, and checks it. */
  constructor(tables, manifest) {
    const table = (kind, lod) => tables.of(kind, lod);
    Object.assign(this, { manifest, directory: tables.directory, tablePlaces: [...tables.chunks.keys()] });
    this.record = table(Kind.terrain).row(0);
    for (const name of ["lods", "devices", "layers", "maps", "physicalMaterials"])
      this[name] = table(Kind[name]).rows();
    // These grow with the map, so they are read in place.
    for (const name of ["components", "corners", "tiles", "splats"]) this[name] = table(Kind[name]);
    this.sectionTables = this.lods.map((_, lod) => table(Kind.sections, lod));
    const pages = table(Kind.atlases).rows();
    this.colorPages = pages.filter(({ kind }) => kind === Kind.colorAtlas);
    this.alphaPages = pages.filter(({ kind }) => kind === Kind.alphaAtlas);
    this.lastLod = this.record.lod_count - 1;
    this.usesHeightTextures = this.record.geometry === 0;
    this.IndexArray = this.record.index_bytes === 2 ? Uint16Array : Uint32Array;
    this.#measure();
    this.parts = new Parts(this, table(Kind.parts).rows());
    this.rings = [];
    const components = { ...this.record, start: 0, span: 1 };
    for (const row of [components, ...table(Kind.rings).rows()]) {
      this.rings.push(new Ring(this, row, this.rings.at(-1)));
    }
  }

  #measure() {
    const { record } = this;
    this.sectionCounts = record.components.map((count) => count * record.sections);
    this.sectionSize = record.cell_size.map((cell) => record.section_quads * cell);
    this.edges = this.sectionCounts.map((count, axis) =>
      Float64Array.from({ length: count + 1 }, (_, n) => record.origin[axis] + n * this.sectionSize[axis]),
    );
    /** Vertices, and sections with their fraction, that are not padding. */
    this.groundSize = this.sectionCounts.map(
      (count, axis) => record.ground_size[axis] || count * record.section_quads + 1,
    );
    this.groundSections = this.groundSize.map((vertices) => (vertices - 1) / record.section_quads);
    this.valueSpan = [Infinity, 0];
    for (const table of this.sectionTables) {
      for (let row = 0; row < table.length; row++) {
        this.valueSpan[0] = Math.min(this.valueSpan[0], table.get(row, "low"));
        this.valueSpan[1] = Math.max(this.valueSpan[1], table.get(row, "high"));
      }
    }
    const [x, z] = this.groundSize.map(
      (size, axis) => record.origin[axis] + (size - 1) * record.cell_size[axis],
    );
    /** The ground's least and greatest corner, and the distance between them. */
    this.low = [record.origin[0], this.metres(this.valueSpan[0]), record.origin[1]];
    this.high = [x, this.metres(this.valueSpan[1]), z];
    this.span = Math.hypot(...this.high.map((high, axis) => high - this.low[axis]));
  }

  metres(value) {
    return this.record.height_offset + this.record.height_scale * value;
  }

  /** A field of the table of sections. */
  section(x, z, lod, field) {
    return this.sectionTables[lod].get(z * this.sectionCounts[0] + x, field);
  }

  /** Whether a box of sections starts before the padding. */
  hasGround([x, z]) {
    return x < this.groundSections[0] && z < this.groundSections[1];
  }

  /** From a place to the nearest point of a box of sections, on the level and squared. */
  levelSquare(x, z, box) {
    const { edges } = this;
    const dx = Math.max(0, edges[0][box[0]] - x, x - edges[0][box[2]]);
    const dz = Math.max(0, edges[1][box[1]] - z, z - edges[1][box[3]]);
    return dx * dx + dz * dz;
  }

  ringOf(unit) {
    return this.rings.findLast((ring) => unit >= ring.firstUnit);
  }

  heightKind(ring) {
    return this.usesHeightTextures && ring.number === 0 ? Kind.heightTexture : Kind.vertices;
  }

  /** The [unit, index] of a unit's indices: its own if it has holes, and otherwise its ring's. */
  indexOwner(ring, unit) {
    return this.directory.places(Kind.indices, unit).length ? [unit, 0] : [WHOLE_TERRAIN, ring.number];
  }

  /** Whether a device draws with TERRAIN_FULL_SHADING. */
  shadesFully(device) {
    const hasAny = this.record.color_tint > 0 || this.layers.some(({ features }) => features);
    return hasAny && !device.plain_shading;
  }

  /** The kind of texture from which a device takes a layer's colour. */
  colorKind(layer, device) {
    const withHeight = this.layers[layer].features & Feature.height && !device.plain_shading;
    return withHeight ? Kind.layerColorHeight : Kind.layerColor;
  }

  /** Whether a device ever needs a chunk. */
  isUsed(place, device) {
    const { directory } = this;
    const kind = directory.get(place, "kind");
    if (kind === Kind.collision) return directory.get(place, "index") === device.collision_index;
    if (kind === Kind.layerColor) return this.colorKind(directory.get(place, "index"), device) === kind;
    if (FULL_KINDS.includes(kind)) return !device.plain_shading;
    return directory.nextLevel(place) > (device[TRAITS[kind].bias] ?? 0);
  }
}
