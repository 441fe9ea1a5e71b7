// Checks of the directory: each record by itself, and where its chunk lies.

import { BLOCKS, Filter, Kind, LIMITS, PART_HEADER_BYTES, TRAITS, WHOLE_TERRAIN } from "../format.js";
import { Expect } from "./expect.js";

const MOST_LEVELS = 16;
const MOST_GAIN = 32768; // of zstd, and deflate gains less
const FILTERS = Object.values(Filter);

/** All that can be checked before any table is read. Returns the filters that the known kinds have. */
export function checkRecords(directory) {
  const [filters, order] = [new Set(), new Expect("directory")];
  let last;
  for (let place = 0; place < directory.length; place++) {
    const record = directory.record(place);
    if (last) order.equal("the order of two records", Math.sign(compare(record, last)), 1);
    last = record;
    if (!TRAITS[record.kind]) continue;
    checkRecord(directory, record);
    filters.add(record.filter);
  }
  return filters;
}

const compare = (a, b) =>
  a.kind - b.kind || a.component - b.component || a.index - b.index || a.first_lod - b.first_lod;

function checkRecord(directory, record) {
  const { name, formats, levels, owner, use, leastRowBytes } = TRAITS[record.kind];
  const { filter, stored_bytes: stored, decoded_bytes: decoded } = record;
  const expect = new Expect(name);
  expect.oneOf("format", record.format, formats);
  expect.oneOf("filter", filter, FILTERS);
  expect.below("first_lod", record.first_lod, levels === "none" ? 1 : MOST_LEVELS);
  expect.within("lod_count", record.lod_count, 1, levels === "lods" || levels === "mips" ? MOST_LEVELS : 1);
  if (filter === Filter.plain) expect.equal("decoded_bytes", decoded, stored);
  else expect.within("decoded_bytes", decoded, stored + 1, stored * MOST_GAIN);
  if (filter === Filter.predicted || filter === Filter.predictedDeflate) {
    expect.within("the lanes of a predicted chunk", BLOCKS[record.format]?.lanes.length, 1, 4);
    expect.equal("the lod_count of a predicted chunk", record.lod_count, 1);
  }
  if (owner === "terrain") expect.equal("component", record.component, WHOLE_TERRAIN);
  if (use !== "table") return;
  expect.equal("index", record.index, 0);
  expect.within("offset", record.offset, directory.bytes, directory.header.file_bytes - stored);
  const rowBytes = decoded / (record.width * record.height);
  expect.within("the bytes of a row", rowBytes, leastRowBytes, LIMITS.rowBytes);
  expect.equal("the bytes of a row", rowBytes, Math.floor(rowBytes));
}

/** The chunks fill the root and each part, and what all ground needs is in the root. */
export function checkPlacement(terrain) {
  const { directory, parts } = terrain;
  const expect = new Expect("directory");
  const files = [
    { first: directory.bytes, end: directory.header.file_bytes },
    ...parts.all.map(({ start, bytes }) => ({ first: start + PART_HEADER_BYTES, end: start + bytes })),
  ];
  const filled = files.map(() => 0);
  for (let place = 0; place < directory.length; place++) {
    const [part, stored] = [parts.of(place), directory.get(place, "stored_bytes")];
    const { first, end } = files[part + 1];
    expect.within("offset", Number(directory.get(place, "offset")), first, end - stored);
    filled[part + 1] += stored;
    if (part >= 0) expect.equal("a chunk that the root needs, in a part", isForRoot(terrain, place), false);
  }
  files.forEach(({ first, end }, n) => expect.equal("the bytes of a file's chunks", filled[n], end - first));
}

function isForRoot({ directory, rings }, place) {
  const { kind, component, index } = directory.record(place);
  if (!TRAITS[kind] || kind === Kind.alphaAtlas) return false;
  if (component === WHOLE_TERRAIN) return true;
  const isDrawn = TRAITS[kind].use !== "samples" && component >= rings.at(-1).firstUnit;
  return isDrawn && directory.places(kind, component, index).at(-1) === place;
}
