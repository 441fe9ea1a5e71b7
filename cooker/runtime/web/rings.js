// A ring's units: the components for ring 0, and groups for the others.
// A box is a rectangle of sections, [x0, z0, x1, z1], that ends before x1 and z1.

export class Ring {
  /** `row` has the fields of the table of rings. */
  constructor(terrain, row, previous) {
    const { record } = terrain;
    Object.assign(this, { terrain, start: row.start });
    this.number = previous ? previous.number + 1 : 0;
    /** A unit side. */
    this.sections = record.sections * row.span;
    this.counts = record.components.map((count) => Math.ceil(count / row.span));
    this.firstUnit = previous ? previous.firstUnit + previous.counts[0] * previous.counts[1] : 0;
    const { paint_texels, light_texels, color_texels } = record;
    this.texels = { normal_texels: row.normal_texels, paint_texels, light_texels, color_texels };
    const { first_lod, normal_mip, light_mip, color_mip } = row;
    /** The finest levels that its units have. */
    this.finest = { first_lod, normal_mip, paint_mip: record.paint_mip, light_mip, color_mip };
  }

  /** Vertices a unit side, at a LOD. */
  side(lod) {
    return this.sections * (this.terrain.lods[lod].section_quads + 1);
  }

  /** Where a LOD starts in a unit's buffer, which has the coarser ones first. */
  firstVertex(lod) {
    let count = 0;
    for (let coarser = lod + 1; coarser <= this.terrain.lastLod; coarser++) count += this.side(coarser) ** 2;
    return count;
  }

  /** The unit that holds a section. */
  unitAt(x, z) {
    return this.firstUnit + Math.floor(z / this.sections) * this.counts[0] + Math.floor(x / this.sections);
  }

  /** A unit at the rim ends with the terrain's last section. */
  box(unit) {
    const { sections, counts } = this;
    const [across, down] = this.terrain.sectionCounts;
    const x = ((unit - this.firstUnit) % counts[0]) * sections;
    const z = Math.floor((unit - this.firstUnit) / counts[0]) * sections;
    return [x, z, Math.min(x + sections, across), Math.min(z + sections, down)];
  }

  /** The units that overlap a box, which may reach past the terrain. */
  *unitsIn([x0, z0, x1, z1]) {
    const { sections, counts } = this;
    const [left, top] = [x0, z0].map((first) => Math.max(0, Math.floor(first / sections)));
    const [right, bottom] = [x1, z1].map((end, axis) => Math.min(counts[axis], Math.ceil(end / sections)));
    for (let z = top; z < bottom; z++) {
      for (let x = left; x < right; x++) yield this.firstUnit + z * counts[0] + x;
    }
  }

  /** All the units within so many metres of a place, on the level, and a few more. */
  unitsNear(x, z, metres) {
    const { record, sectionSize } = this.terrain;
    const corner = (away) =>
      [x, z].map((at, axis) => (at + away - record.origin[axis]) / sectionSize[axis] + Math.sign(away));
    return this.unitsIn([...corner(-metres), ...corner(metres)]);
  }
}
