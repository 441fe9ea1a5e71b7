// From a chunk's stored bytes to those that a GPU takes: see "Decoding a chunk" in docs/format.md.

import { decodeBlocks } from "../blocks/decode.js";
import { encodeBlocks } from "../blocks/encode.js";
import { BLOCKS, Filter, Format, Kind, TRAITS, WHOLE_TERRAIN } from "../format.js";
import { crc32 } from "./crc32.js";
import { Damage } from "./errors.js";

const HOLE = 127;

/**
 * Promises {format, data} for each job, which is {record, stored, asFormat, bounds}. Blocks become `asFormat`,
 * if that is given. `bounds` are the least and the greatest index or physical material that the chunk may hold.
 */
export function decodeChunks(jobs) {
  return Promise.all(
    jobs.map((job) =>
      decodeChunk(job).catch((error) => {
        const { kind, component, first_lod: level } = job.record;
        const owner = component === WHOLE_TERRAIN ? "" : ` of unit ${component}`;
        throw new Damage(`the ${TRAITS[kind].name} chunk${owner} at level ${level} ${error.message}`);
      }),
    ),
  );
}

async function decodeChunk({ record, stored, asFormat, bounds }) {
  if (crc32(stored) !== record.crc) throw new Error("has the wrong checksum");
  let data = record.filter === Filter.plain ? stored : await inflate(stored, record.decoded_bytes);
  if (record.filter === Filter.predictedDeflate) data = unpredict(record, data);
  if (record.kind === Kind.indices) checkIndices(record, data, bounds);
  if (record.kind === Kind.collision) checkMaterials(data, bounds);
  if (asFormat) data = decodeBlocks(record, data);
  if (asFormat && asFormat !== Format.rgba8) data = encodeBlocks(record, data, asFormat);
  return { format: asFormat ?? record.format, data };
}

/** It stops as soon as there is too much, so a small chunk cannot fill the memory. */
async function inflate(stored, length) {
  const stream = new DecompressionStream("deflate");
  const [writer, reader] = [stream.writable.getWriter(), stream.readable.getReader()];
  // The reader is told of any error too.
  Promise.allSettled([writer.write(stored), writer.close()]);
  const broken = () => Promise.reject(new Error("is a broken deflate stream"));
  const data = new Uint8Array(length);
  let filled = 0;
  for (
    let piece;
    filled <= length && (piece = (await reader.read().catch(broken)).value);
    filled += piece.length
  ) {
    if (filled + piece.length <= length) data.set(piece, filled);
  }
  if (filled !== length) throw new Error("is a deflate stream of the wrong length");
  return data;
}

function unpredict({ format, width, height }, planes) {
  const { lanes, bytes: stride } = BLOCKS[format];
  const [data, count] = [new Uint8Array(planes.length), width * height];
  let first = 0; // of the lane's planes, and of its bytes in an element
  for (const { bytes, isBigEndian } of lanes) {
    // Sums wrap around, and only the lane's own bits are written.
    const above = new Int32Array(width);
    for (let n = 0; n < count;) {
      for (let x = 0, step = 0; x < width; x++, n++) {
        let zigzag = 0;
        for (let byte = 0; byte < bytes; byte++) zigzag |= planes[(first + byte) * count + n] << (8 * byte);
        step = (step + ((zigzag >>> 1) ^ -(zigzag & 1))) | 0;
        above[x] += step;
        for (let byte = 0; byte < bytes; byte++) {
          data[n * stride + first + (isBigEndian ? bytes - 1 - byte : byte)] = above[x] >> (8 * byte);
        }
      }
    }
    first += bytes;
  }
  return data;
}

function checkIndices({ format }, { buffer }, [least, greatest]) {
  const indices = format === Format.uint16 ? new Uint16Array(buffer) : new Uint32Array(buffer);
  for (let n = 0; n < indices.length; n++) {
    if (indices[n] < least || indices[n] > greatest) throw new Error("has an index outside its LOD");
  }
}

function checkMaterials(data, [, greatest]) {
  for (let n = 0; n < data.length; n++) {
    const material = data[n] & HOLE;
    if (n & 2 && material > greatest && material !== HOLE) throw new Error("has a material outside the list");
  }
}
