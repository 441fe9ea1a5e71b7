// The colours that the views and their legends share, as sRGB from 0 to 1.

export const LOD_COLORS = [
  [0.95, 0.35, 0.3],
  [0.98, 0.68, 0.22],
  [0.55, 0.83, 0.3],
  [0.2, 0.76, 0.74],
  [0.3, 0.52, 0.96],
  [0.68, 0.44, 0.94],
  [0.95, 0.5, 0.76],
  [0.86, 0.86, 0.86],
];
export const COMPONENT_BOUNDS = [1, 0.82, 0.15];
export const GROUP_BOUNDS = [1, 0.4, 0.3];
export const SECTION_BOUNDS = [0.35, 0.95, 1];

/** In the LOD view, components have their full brightness, and groups are darker in a chequered pattern. */
export function unitShade(ring, [x, z]) {
  if (ring.number === 0) return 1;
  return ((x + z) / ring.sections) % 2 ? 0.6 : 0.78;
}

/** Slopes darken these, and ground with no collision is grey, so no two differ in brightness alone. */
const MATERIAL_COLORS = [
  [0.3, 0.8, 0.25],
  [0.95, 0.22, 0.2],
  [0.2, 0.4, 1],
  [1, 0.88, 0.15],
  [0.95, 0.3, 0.9],
  [0.15, 0.9, 0.9],
  [1, 0.55, 0.1],
  [0.5, 0.15, 0.85],
  [1, 0.72, 0.72],
  [0.05, 0.5, 0.3],
  [0.72, 0.72, 1],
  [0.55, 0.05, 0.3],
];

/** Past the list, hues are a golden angle apart. */
export function materialColor(number) {
  if (number < MATERIAL_COLORS.length) return MATERIAL_COLORS[number];
  const hue = 0.3 + number * 0.382;
  return [0, 1, 2].map((channel) => 0.64 + 0.32 * Math.cos(2 * Math.PI * (hue - channel / 3)));
}
