// The game's own maps, such as the density of grass. `terrain.maps` lists them, with their names.

import { Kind } from "./format.js";
import { locate } from "./ground.js";

/**
 * A map's value from 0 to 1, at a place clamped to the ground. It is bilinear, from the finest mip that the
 * store holds from `mip` on, and undefined while it holds none of them there.
 */
export function mapValue(terrain, store, name, x, z, mip = 0) {
  const index = terrain.maps.findIndex((map) => map.name === name);
  if (index < 0) throw new RangeError(`The terrain has no map "${name}".`);
  const { sections } = terrain.record;
  const { texels } = terrain.maps[index];
  const component = terrain.rings[0].unitAt(...locate(terrain, x, z, 1).map(({ quad }) => quad));
  const lastSeamless = Math.log2(texels) - 1;
  const level = Math.max(Math.min(mip, lastSeamless), store.firstLevel(Kind.map, component, index));
  if (level > lastSeamless) return undefined;
  const { data, width } = store.chain(Kind.map, component, index).levels[level];
  const steps = (texels >> level) - 1;
  // A component's image repeats the border of each section before this one.
  const [[column, u], [row, v]] = locate(terrain, x, z, steps).map(({ quad, along }) => {
    const inside = quad % (sections * steps);
    return [inside + Math.floor(inside / steps), along];
  });
  const between = (at) => data[at] * (1 - u) + data[at + 1] * u;
  const first = row * width + column;
  return (between(first) * (1 - v) + between(first + width) * v) / 255;
}
