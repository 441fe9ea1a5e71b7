// Binding a unit's vertices and indices, and issuing its draw calls.

import { Attribute, bindAttributes } from "./programs.js";
import { Buffers, JoinedIndices } from "./runtime/buffers.js";

export class Geometry {
  constructor(gl, resources) {
    this.gl = gl;
    this.indexBytes = resources.terrain.record.index_bytes;
    this.indexType = this.indexBytes === 2 ? gl.UNSIGNED_SHORT : gl.UNSIGNED_INT;
    this.buffers = new Buffers(resources);
    this.edges = new JoinedIndices(resources.gpu, (call) => this.buffers.indicesOf(call).map(edgesOf));
  }

  /** Takes all of a frame's calls, and those of them whose edges it draws. */
  prepare(calls, edgeCalls) {
    this.buffers.prepare(calls);
    this.edges.keepFor(edgeCalls);
  }

  /** Returns the number of triangles. */
  drawTriangles(unit, call) {
    const { first, count } = this.#bind(this.buffers.of(unit, call));
    this.gl.drawElements(this.gl.TRIANGLES, count, this.indexType, first * this.indexBytes);
    return count / 3;
  }

  drawEdges(unit, call) {
    const { count } = this.#bind({ ...this.buffers.of(unit, call), indices: this.edges.buffer(call) });
    this.gl.drawElements(this.gl.LINES, 2 * count, this.indexType, 0);
  }

  #bind(buffers) {
    const { gl } = this;
    const { grid, gridLods, lod, heights, indices } = buffers;
    bindAttributes(gl, {
      [Attribute.a_grid]: [grid, 4, gl.UNSIGNED_BYTE],
      [Attribute.a_lod]: gridLods && [gridLods, 4, gl.UNSIGNED_BYTE],
      [Attribute.a_heights]: heights && [heights, 2, gl.UNSIGNED_SHORT],
    });
    if (!gridLods) gl.vertexAttrib4f(Attribute.a_lod, ...lod);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, indices);
    return buffers;
  }
}

function edgesOf(triangles) {
  const lines = new triangles.constructor(triangles.length * 2);
  for (let n = 0; n < triangles.length; n++) {
    lines[2 * n] = triangles[n];
    lines[2 * n + 1] = triangles[n % 3 === 2 ? n - 2 : n + 1];
  }
  return lines;
}
