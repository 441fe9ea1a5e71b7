// Where a point of the world lies: in which component, and at which pixel of the artist's heightmap.

import { clamp } from "./camera.js";
import { locate } from "./runtime/ground.js";

/** The nearest [x, z] that has ground. */
export function onGround({ low, high }, x, z) {
  return [clamp(x, low[0], high[0]), clamp(z, low[2], high[2])];
}

/** As a finding's place: {component, metres, pixel}. cooker/package/places.py gives the same. */
export function placeAt(terrain, x, z) {
  const { record, manifest, groundSize } = terrain;
  const metres = onGround(terrain, x, z);
  const component = locate(terrain, x, z, 1).map(({ quad }) => Math.floor(quad / record.sections));
  const pixelAlong = (place, axis) => {
    const [cells, last] = [
      (place - record.origin[axis]) / record.cell_size[axis],
      record.source_size[axis] - 1,
    ];
    const pixel = Math.round(manifest.heightmap.resampled ? (cells * last) / (groundSize[axis] - 1) : cells);
    return manifest.heightmap.flipped[axis] ? last - pixel : pixel;
  };
  return { component, metres, pixel: manifest.heightmap ? metres.map(pixelAlong) : null };
}

export function placeText({ metres, pixel }) {
  const [x, z] = metres.map((value) => value.toFixed(1));
  return `x ${x} m, z ${z} m${pixel ? ` · pixel ${pixel}` : ""}`;
}

/** How many components have ground, along x and z. */
export function groundComponents({ groundSections, record }) {
  return groundSections.map((sections) => Math.ceil(sections / record.sections));
}

/** The least and the greatest [x, z] of a component's ground. */
export function componentCorners(terrain, component) {
  const { record, sectionSize } = terrain;
  const edge = (number, axis) => record.origin[axis] + number * record.sections * sectionSize[axis];
  return [0, 1].map((far) => onGround(terrain, ...component.map((number, axis) => edge(number + far, axis))));
}
