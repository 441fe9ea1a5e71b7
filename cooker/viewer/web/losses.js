// What a device does without, in words.

import { NONE } from "./runtime/terrain.js";

const metres = (value) => `${Number(value.toPrecision(3))} m`;
const listed = (words) => new Intl.ListFormat("en-GB").format(words);

/** Against the best device of its package. Empty if it has all that the package holds. */
export function lossesText(terrain, device) {
  const { record, lods, devices, sectionSize } = terrain;
  const rank = (one) => [one.first_lod, one.plain_shading, -(one.screen_height || Infinity)];
  const byRank = (a, b) =>
    rank(a)
      .map((value, n) => value - rank(b)[n])
      .find(Boolean) ?? 0;
  const [best] = [...devices].sort(byRank);
  const spacing = (lod) => metres(Math.max(...sectionSize) / lods[lod].section_quads);
  const maps = [
    ["paint", "paint_mip", record.material],
    ["normals", "normal_mip", record.normal_texels],
    ["baked light", "light_mip", record.light_texels],
    ["distant colour", "color_mip", record.color_texels],
  ].filter(([, mip, isStored]) => isStored && device[mip] > best[mip]);
  const shrinkings = new Set(maps.map(([, mip]) => device[mip] - best[mip]));
  const losses = [
    device.first_lod > best.first_lod &&
      `a vertex every ${spacing(device.first_lod)} in place of ${spacing(best.first_lod)}, ` +
        `so heights are up to ${metres(lods[device.first_lod].max_error)} off`,
    ...[...shrinkings].map((mips) => {
      const names = maps.filter(([, mip]) => device[mip] - best[mip] === mips).map(([name]) => name);
      return `${listed(names)} at 1/${2 ** mips} of the resolution`;
    }),
    record.collision_lod !== NONE && device.collision_index > best.collision_index && "coarser collision",
    terrain.shadesFully(best) &&
      !terrain.shadesFully(device) &&
      "the layers' colours alone, with no bumps, height blending, triplanar or detiling",
    rank(device)[2] > rank(best)[2] && `maps streamed for a screen ${device.screen_height} pixels high`,
  ].filter(Boolean);
  return losses.length ? `Against ${best.name}, ${device.name} has ${losses.join("; ")}.` : "";
}
