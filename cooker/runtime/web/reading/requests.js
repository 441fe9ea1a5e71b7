// Which chunks to fetch together: those that lie side by side in one file, or nearly so.

import { TRAITS } from "../format.js";

export const REQUEST_BYTES = 1 << 19;
export const REQUEST_CHUNKS = 512;
/** A request takes in bytes that nobody wants, to save another request, up to this share of the wanted ones. */
const MOST_WASTE = 0.25;

/**
 * Gathers places into lists, each in the file's order. The lists come in the order of their earliest in `places`.
 * `fileOf(place)` tells a package's files apart.
 */
export function joinNeighbours(directory, places, fileOf) {
  const chunks = places.map((place, rank) => {
    const { kind, first_lod: lod, offset: start, stored_bytes: bytes } = directory.record(place);
    // A request has one level, so that a coarse one, which can be drawn at once, never waits for a fine one.
    const sort = `${fileOf(place)} ${TRAITS[kind].use === "table" ? "tables" : lod}`;
    return { place, rank, start, end: start + bytes, sort };
  });
  const requests = [];
  for (const { place, rank, start, end, sort } of chunks.sort((a, b) => a.start - b.start || a.end - b.end)) {
    let last = requests.at(-1);
    const fits =
      last?.sort === sort &&
      last.places.length < REQUEST_CHUNKS &&
      end - last.start <= REQUEST_BYTES &&
      end - last.start <= (1 + MOST_WASTE) * (last.wantedBytes + end - start);
    if (!fits) requests.push((last = { sort, start, rank, wantedBytes: 0, places: [] }));
    last.places.push(place);
    last.wantedBytes += end - start;
    last.rank = Math.min(last.rank, rank);
  }
  return requests.sort((a, b) => a.rank - b.rank).map((request) => request.places);
}
