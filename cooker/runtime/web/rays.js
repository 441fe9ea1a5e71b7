// Rays against the ground. A ray hits where it goes from above the ground to below it, so none slips between two
// triangles, or between sections that are held at different LODs. It passes through holes, and up from below.

import { finestMesh } from "./meshes.js";

/**
 * The first hit as {distance, point, normal, lod}, or null. `origin` and `direction` are [x, y, z]. Each section
 * is taken unmorphed, at the finest LOD that is held.
 */
export function castRay(loading, origin, direction, maxDistance = Infinity) {
  const { terrain } = loading;
  const length = Math.hypot(...direction);
  if (!(length > 0 && [length, ...origin].every(Number.isFinite))) {
    throw new RangeError("A ray needs a finite origin, and a finite direction that is not zero.");
  }
  const ray = new Ray(
    origin,
    direction.map((along) => along / length),
  );
  const corner = [terrain.low[0], terrain.low[2]];
  const sections = ray.cells(
    corner,
    terrain.sectionSize,
    terrain.groundSections,
    ray.spanIn(terrain, maxDistance),
  );
  for (const { cell, span } of sections) {
    const mesh = finestMesh(loading, ...cell);
    const hit = mesh ? hitInSection(terrain, ray, mesh, cell, span) : ray.pass(false);
    if (hit) return { ...hit, point: ray.at(hit.distance), lod: mesh.lod };
  }
  return null;
}

class Ray {
  /** Whether it was above solid ground at the last place that was looked at. */
  wasAbove = false;

  constructor(origin, direction) {
    Object.assign(this, { origin, direction });
  }

  at(distance) {
    return this.origin.map((start, axis) => start + distance * this.direction[axis]);
  }

  /** Notes a stretch in which it hits nothing. */
  pass(isAbove) {
    this.wasAbove = isAbove;
  }

  /** The distances between which it is inside the terrain's box, with a metre to spare above and below. */
  spanIn({ low, high }, maxDistance) {
    let [near, far] = [0, maxDistance];
    for (const axis of [0, 1, 2]) {
      const spare = axis === 1 ? 1 : 0;
      const offsets = [low[axis] - spare - this.origin[axis], high[axis] + spare - this.origin[axis]];
      if (this.direction[axis]) {
        const distances = offsets.map((offset) => offset / this.direction[axis]);
        [near, far] = [Math.max(near, Math.min(...distances)), Math.min(far, Math.max(...distances))];
      } else if (offsets[0] > 0 || offsets[1] < 0) return [0, -1];
    }
    return [near, far];
  }

  /** The cells [x, z] of a level grid that it crosses within a span, in order, each with its own span. */
  *cells(corner, cellSize, counts, [near, far]) {
    if (!(near <= far)) return;
    const [starts, steps] = [[], []];
    for (const axis of [0, 1]) {
      starts.push((this.origin[2 * axis] - corner[axis]) / cellSize[axis]);
      steps.push(this.direction[2 * axis] / cellSize[axis]);
    }
    const lasts = counts.map((count) => Math.ceil(count) - 1);
    const cell = lasts.map((last, axis) =>
      Math.min(Math.max(Math.floor(starts[axis] + near * steps[axis]), 0), last),
    );
    const exit = (axis) => {
      const next = cell[axis] + Math.sign(steps[axis]);
      if (!steps[axis] || next < 0 || next > lasts[axis]) return Infinity;
      return (Math.max(cell[axis], next) - starts[axis]) / steps[axis];
    };
    for (let from = near; ;) {
      const axis = exit(0) <= exit(1) ? 0 : 1;
      const to = Math.max(from, Math.min(exit(axis), far));
      yield { cell: [...cell], span: [from, to] };
      if (to >= far) return;
      cell[axis] += Math.sign(steps[axis]);
      from = to;
    }
  }
}

function hitInSection(terrain, ray, mesh, section, span) {
  const lowest = Math.min(...span.map((distance) => ray.at(distance)[1]));
  if (lowest > terrain.metres(terrain.section(...section, mesh.lod, "high"))) return ray.pass(true);
  const corner = section.map((number, axis) => terrain.edges[axis][number]);
  const quadSize = terrain.sectionSize.map((metres) => metres / mesh.quads);
  const counts = section.map(
    (number, axis) => Math.min(1, terrain.groundSections[axis] - number) * mesh.quads,
  );
  for (const { cell, span: inQuad } of ray.cells(corner, quadSize, counts, span)) {
    const start = cell.map((number, axis) => corner[axis] + number * quadSize[axis]);
    // A quad that straddles the ground's edge ends there.
    const size = cell.map((number, axis) => Math.min(1, counts[axis] - number) * quadSize[axis]);
    const hit = mesh.isHole(...cell) ? ray.pass(false) : hitInQuad(ray, mesh, cell, start, size, inQuad);
    if (hit) return hit;
  }
}

function hitInQuad(ray, mesh, [i, j], start, size, [near, far]) {
  const fractions = (distance) =>
    [0, 1].map((axis) => (ray.at(distance)[2 * axis] - start[axis]) / size[axis]);
  const [before, after] = [near, far].map(fractions).map(([u, v]) => u - v);
  const diagonal = before * after < 0 ? [near + ((far - near) * before) / (before - after)] : [];
  const stops = [near, ...diagonal, far];
  const [first, last] = [mesh.metres(i, j), mesh.metres(i + 1, j + 1)];
  for (let n = 1; n < stops.length; n++) {
    const [from, to] = [stops[n - 1], stops[n]];
    const [u, v] = fractions((from + to) / 2);
    const middle = u >= v ? mesh.metres(i + 1, j) : mesh.metres(i, j + 1);
    const rises = u >= v ? [middle - first, last - middle] : [last - middle, middle - first];
    const [clearFrom, clearTo] = [from, to].map((distance) => {
      const [across, down] = fractions(distance);
      return ray.at(distance)[1] - (first + across * rises[0] + down * rises[1]);
    });
    const entersBelow = ray.wasAbove && clearFrom < 0;
    if (entersBelow || (clearFrom >= 0 && clearTo < 0)) {
      const upward = [-rises[0] / size[0], 1, -rises[1] / size[1]];
      return {
        distance: entersBelow ? from : from + ((to - from) * clearFrom) / (clearFrom - clearTo),
        normal: upward.map((along) => along / Math.hypot(...upward)),
      };
    }
    ray.pass(clearTo >= 0);
  }
}
