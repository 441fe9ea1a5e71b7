// A device's PhysX heightfields, drawn from their stored bytes with the scales and poses of docs/format.md.

import { clamp, subtract } from "./camera.js";
import { materialColor } from "./palette.js";
import { makeBuffer } from "./gpu.js";
import { Attribute, bindAttributes } from "./programs.js";
import { Format, Kind } from "./runtime/format.js";
import { samplerOf } from "./runtime/resources.js";

const MOST_TRIANGLES = 2_500_000;

export class Collision {
  /** By their chains: {object, target, buffer}. Heights are read as vertices, and materials as texels. */
  #uploaded = new Map();
  /** By a heightfield's side. */
  #strips = new Map();
  #palette;

  constructor(gl, loading, programs, gpu) {
    Object.assign(this, { gl, loading, programs, gpu, terrain: loading.terrain });
  }

  get #quads() {
    const { lods, record } = this.terrain;
    return lods[record.collision_lod + this.loading.scene.device.collision_index].section_quads;
  }

  /** The components to show: all of a small terrain, and of a large one a rectangle around a place. */
  around([x, , z]) {
    const { record, sectionSize, rings } = this.terrain;
    const [across, down] = record.components;
    const count = Math.max(1, Math.floor(MOST_TRIANGLES / (2 * (record.sections * this.#quads) ** 2)));
    const width = Math.min(across, Math.floor(Math.max(Math.sqrt(count), count / down)));
    const sides = [width, Math.min(down, Math.floor(count / width))];
    const firsts = [x, z].map((place, axis) => {
      const middle = (place - record.origin[axis]) / (record.sections * sectionSize[axis]);
      return clamp(Math.round(middle - sides[axis] / 2), 0, record.components[axis] - sides[axis]);
    });
    const box = [...firsts, ...firsts.map((first, axis) => first + sides[axis])];
    return [...rings[0].unitsIn(box.map((edge) => edge * record.sections))];
  }

  /** Leaves on the GPU those of these components whose samples have arrived, and returns them. */
  keep(components) {
    const { gl } = this;
    const { extras, scene } = this.loading;
    const chainOf = (component) => extras.chain(Kind.collision, component, scene.device.collision_index);
    const chains = new Set(components.map(chainOf).filter(Boolean));
    for (const [chain, { object, buffer }] of this.#uploaded) {
      if (chains.has(chain)) continue;
      gl.deleteTexture(object);
      gl.deleteBuffer(buffer);
      this.#uploaded.delete(chain);
    }
    for (const chain of chains) {
      if (this.#uploaded.has(chain)) continue;
      const buffer = makeBuffer(gl, gl.ARRAY_BUFFER, [chain.levels[0].data]);
      this.#uploaded.set(chain, { ...this.gpu.texture(chain.levels, samplerOf(Kind.collision)), buffer });
    }
    return [...chains].map(({ unit }) => unit);
  }

  /** Returns the counts. */
  draw(position, viewProjection) {
    const heightfields = this.#uploaded.size;
    if (!heightfields) return { heightfields, collisionTriangles: 0 };
    const { gl, terrain } = this;
    const side = terrain.record.sections * this.#quads + 1;
    if (!this.#strips.has(side)) this.#strips.set(side, makeStrip(gl, side));
    const strip = this.#strips.get(side);
    const program = this.programs.useOwn("collision");
    const [rowScale, columnScale] = terrain.sectionSize.map((metres) => metres / this.#quads);
    program.set({
      u_view_projection: viewProjection,
      u_scales: [rowScale, terrain.record.height_scale, columnScale],
      u_side: side,
      u_palette: (this.#palette ??= this.#makePalette()),
    });
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, strip.indices);
    for (const [{ unit }, samples] of this.#uploaded) {
      const [x, z] = terrain.edges.map((along, axis) => along[terrain.rings[0].box(unit)[axis]]);
      program.set({ u_samples: samples, u_corner: subtract([x, terrain.metres(32768), z], position) });
      for (let row = 0; row < side - 1; row += strip.rows) {
        program.set({ u_first_row: row });
        bindAttributes(gl, {
          [Attribute.a_grid]: [strip.grid, 2, gl.UNSIGNED_SHORT],
          [Attribute.a_heights]: [samples.buffer, 1, gl.SHORT, 4, 4 * row * side],
        });
        gl.drawElements(
          gl.TRIANGLES,
          6 * (side - 1) * Math.min(strip.rows, side - 1 - row),
          gl.UNSIGNED_SHORT,
          0,
        );
      }
    }
    return { heightfields, collisionTriangles: heightfields * 2 * (side - 1) ** 2 };
  }

  #makePalette() {
    const colors = Array.from({ length: 128 }, (_, number) => [...materialColor(number), 1]).flat();
    const data = Uint8Array.from(colors, (value) => Math.round(value * 255));
    return this.gpu.texture(
      [{ format: Format.rgba8, width: 128, height: 1, data }],
      samplerOf(Kind.collision),
    );
  }
}

/** As many rows of a heightfield's quads as can share one grid and one list of 16-bit indices. */
function makeStrip(gl, side) {
  const rows = Math.min(side - 1, Math.floor(65535 / side) - 1);
  const [grid, indices] = [[], []];
  for (let row = 0; row <= rows; row++) {
    for (let column = 0; column < side; column++) {
      const [at, next] = [row * side + column, (row + 1) * side + column];
      grid.push(row, column);
      if (row < rows && column < side - 1) indices.push(next, at, next + 1, at, at + 1, next + 1);
    }
  }
  return {
    rows,
    grid: makeBuffer(gl, gl.ARRAY_BUFFER, [Uint16Array.from(grid)]),
    indices: makeBuffer(gl, gl.ELEMENT_ARRAY_BUFFER, [Uint16Array.from(indices)]),
  };
}
