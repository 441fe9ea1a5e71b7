// A package at an address: opening it, and reading its chunks from its root and its parts.

import { checkChains } from "../checks/chains.js";
import { checkPlacement, checkRecords } from "../checks/records.js";
import { checkShapes, checkTables } from "../checks/tables.js";
import { BLOCKS, Filter, Format, HEADER_BYTES, Kind, ROWS, TRAITS, WHOLE_TERRAIN } from "../format.js";
import { Tables } from "../table.js";
import { Terrain } from "../terrain.js";
import { Decoders } from "./decoders.js";
import { Damage, PackageError, damaged, shown } from "./errors.js";
import { parseHeader, readDirectory } from "./head.js";
import { RemoteFile } from "./remote_file.js";
import { joinNeighbours } from "./requests.js";

/** For the formats of phones, a desktop's of the same size. */
const STAND_INS = {
  [Format.etc1]: Format.bc1,
  [Format.etc2_rgb]: Format.bc1,
  [Format.etc2_rgba]: Format.bc7,
};

export class PackageSource {
  /** Says whether the GPU takes a block format, for a texture whose top may be as small as {width, height}. */
  takes = () => true;
  /** Whether ETC that the GPU does not take may come as BC1 or BC7, which are small but not exact. */
  reencodes = false;
  /** The names of the block formats that it has given in another instead. */
  decodedFormats = new Set();
  #closer = new AbortController();
  #decoders;
  #root;
  #partFiles = new Map();
  #header;
  #changed;

  /**
   * `options` may have a `fetch` to use in place of the browser's, as for adding credentials, and the
   * `silenceSeconds` after which a request that brings nothing has failed.
   */
  constructor(address, options = {}) {
    this.url = new URL(address, globalThis.document?.baseURI ?? globalThis.location?.href);
    this.options = { ...options, signal: this.#closer.signal };
    // A browser's cache could mix the ranges of two cooks. A part never changes, so parts may be cached.
    this.#root = new RemoteFile(this.url, this.options, "no-store");
  }

  /** Promises the Terrain, once its directory and tables are read and checked; or fails with a PackageError. */
  async open() {
    try {
      return await this.#explained(this.#root, () => this.#open());
    } catch (error) {
      this.close();
      throw error;
    }
  }

  async #open() {
    if (!globalThis.DecompressionStream) {
      throw new PackageError("refused", "This browser lacks DecompressionStream. Use a newer one.");
    }
    this.#decoders = new Decoders();
    const start = await this.#root.read(0, HEADER_BYTES);
    const header = parseHeader(this.url, start);
    this.#header = start;
    requireLength(this.#root, header.file_bytes);
    const head = await readDirectory(header, (...range) => readExactly(this.#root, ...range));
    const directory = (this.directory = head.directory);
    const filters = checkRecords(directory);
    if (filters.has(Filter.zstd) || filters.has(Filter.predicted)) this.onZstd();
    const places = Object.keys(ROWS).flatMap((kind) => directory.places(Number(kind)));
    const chunks = new Map();
    const read = async (own) => (await this.read(own)).forEach(({ data }, n) => chunks.set(own[n], data));
    await Promise.all(this.requestsFor(places).map(read));
    const tables = new Tables(directory, chunks);
    checkShapes(tables);
    const terrain = new Terrain(tables, head.manifest);
    for (const check of [checkTables, checkPlacement, checkChains]) check(terrain);
    return (this.terrain = terrain);
  }

  /** Called while it opens a package that has zstd. A subclass that can read those overrides it, and `stored`. */
  onZstd() {
    const fix = 'Cook it with `-p web`, or set compression = "deflate" in its profile.';
    throw new PackageError("zstd", `${shown(this.url)} is compressed with zstd, which browsers lack. ${fix}`);
  }

  /** Ends its requests and workers. */
  close() {
    this.#closer.abort();
    this.#decoders?.close();
  }

  /** Promises whether the address now has another package than the one that was opened. */
  async hasChanged() {
    const now = await this.#root.readAfresh(0, HEADER_BYTES);
    return this.#header.some((byte, n) => now[n] !== byte);
  }

  /** Gathers places into lists for `read`. What is listed early is in an early list. */
  requestsFor(places) {
    return joinNeighbours(this.directory, places, (place) => this.#partOf(place));
  }

  /**
   * Promises the chunks of one such list, each as {format, data}: the record's format, or RGBA8 in place of a
   * block format that the GPU lacks, and a Uint8Array of its own. A part that the server lacks is added to
   * `terrain.parts.missing`, and its chunks are undefined.
   */
  async read(places) {
    if (this.#changed) throw this.#changed;
    const part = this.#partOf(places[0]);
    try {
      return await this.#explained(this.#file(part), async () => {
        const chunks = await this.stored(
          places.map((place) => this.directory.record(place)),
          part,
        );
        return this.#decoders.decode(
          chunks.map((chunk) => ({ ...chunk, ...this.#instructions(chunk.record) })),
        );
      });
    } catch (error) {
      if (error.code !== "absent" || part < 0) throw error;
      this.terrain.parts.missing.add(part);
      return places.map(() => undefined);
    }
  }

  /** Promises {record, stored} for each of some records of one part, or of the root for -1, by one request. */
  async stored(records, part) {
    const { start, bytes } = this.terrain?.parts.all[part] ?? {
      start: 0,
      bytes: this.directory.header.file_bytes,
    };
    const [file, first, last] = [this.#file(part), records[0].offset, records.at(-1)];
    const span = await readExactly(file, first - start, last.offset + last.stored_bytes - start);
    requireLength(file, bytes);
    return records.map((record) => {
      const at = record.offset - first;
      return { record, stored: span.slice(at, at + record.stored_bytes) };
    });
  }

  /** The tables, which are read before there is a terrain, are all in the root. */
  #partOf(place) {
    return this.terrain?.parts.of(place) ?? -1;
  }

  #file(part) {
    if (part < 0) return this.#root;
    if (!this.#partFiles.has(part)) {
      const url = new URL(this.url);
      url.pathname = `${url.pathname.replace(/\.[^./]*$/, "")}.parts/${this.terrain.parts.all[part].name}`;
      this.#partFiles.set(part, new RemoteFile(url, this.options, "default"));
    }
    return this.#partFiles.get(part);
  }

  /** What `decodeChunks` needs to know beside the record. */
  #instructions({ kind, component, index, format, first_lod: lod }) {
    const { directory, terrain } = this;
    if (kind === Kind.collision) return { bounds: [0, terrain.physicalMaterials.length - 1] };
    if (kind === Kind.indices) {
      const ring = component === WHOLE_TERRAIN ? terrain.rings[index] : terrain.ringOf(component);
      return { bounds: [ring.firstVertex(lod), ring.firstVertex(lod - 1) - 1] };
    }
    if (TRAITS[kind].use !== "texture" || BLOCKS[format].side === 1) return {};
    // All of a texture's chunks must come alike, so its last one decides.
    const places = directory.places(kind, component, index);
    const last = directory.record(places.at(-1));
    if (this.takes(format, last)) return {};
    // A flat colour is one block, which costs too little to speak of.
    const { width, height } = directory.record(places[0]);
    if (Math.max(width, height) > BLOCKS[format].side) this.decodedFormats.add(BLOCKS[format].name);
    const standIn = this.reencodes && STAND_INS[format];
    return { asFormat: standIn && this.takes(standIn, last) ? standIn : Format.rgba8 };
  }

  /** Does some work on a file. A new cook looks like damage or a missing part, so those are told apart here. */
  async #explained(file, work) {
    try {
      return await work();
    } catch (error) {
      const isDamage = error instanceof Damage;
      if ((isDamage || error.code === "absent") && this.#header && (await this.hasChanged())) {
        const message = `${shown(this.url)} has changed since it was opened. Open it again, or reload the page.`;
        throw (this.#changed = new PackageError("changed", message));
      }
      throw isDamage ? damaged(file.url, error.message) : error;
    }
  }
}

async function readExactly(file, start, end) {
  const bytes = await file.read(start, end);
  if (bytes.length < end - start) throw new Damage(`it is cut short before byte ${end}`);
  return bytes;
}

function requireLength({ bytes }, expected) {
  if ((bytes ?? expected) !== expected)
    throw new Damage(`it is ${bytes} bytes long, and should be ${expected}`);
}
