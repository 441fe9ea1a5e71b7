// Reading the start of a package: its header, manifest and directory, with their checksums.

import { Directory } from "../directory.js";
import { HEADER, HEADER_BYTES, MAGIC, RECORD_BYTES, VERSION } from "../format.js";
import { Table } from "../table.js";
import { crc32 } from "./crc32.js";
import { Damage, PackageError, shown } from "./errors.js";

/** `start` holds the first HEADER_BYTES of the file at `url`, or all of a shorter one. */
export function parseHeader(url, start) {
  if (!start.length || MAGIC.some((byte, n) => n < start.length && start[n] !== byte)) {
    const fix = "Give the address of a .terrain file that `cooker cook` wrote.";
    throw new PackageError(
      "damaged",
      `${shown(url)} is not a terrain package, or its start is damaged. ${fix}`,
    );
  }
  if (start.length < HEADER_BYTES) throw new Damage(`it is cut short after ${start.length} bytes`);
  const header = new Table(HEADER, start, 1).row(0);
  if (header.version > VERSION) {
    const found = `${shown(url)} has format version ${header.version}, and this runtime reads up to ${VERSION}.`;
    throw new PackageError("version", `${found} Take the runtime from the cooker that made the package.`);
  }
  if (crc32(start.subarray(0, -4)) !== header.header_crc)
    throw new Damage("the checksum of its header is wrong");
  if (!header.version) throw new Damage("its version is 0");
  return { ...header, file_bytes: Number(header.file_bytes) };
}

/** Promises {directory, manifest}. `read(start, end)` promises exactly those bytes of the file. */
export async function readDirectory(header, read) {
  const end = HEADER_BYTES + header.manifest_bytes + header.record_count * RECORD_BYTES;
  if (end > header.file_bytes) throw new Damage("its table lies outside the file");
  const bytes = await read(HEADER_BYTES, end);
  const [text, table] = [bytes.subarray(0, header.manifest_bytes), bytes.subarray(header.manifest_bytes)];
  if (crc32(text) !== header.manifest_crc || crc32(table) !== header.table_crc) {
    throw new Damage("the checksum of its manifest or table is wrong");
  }
  try {
    return { directory: new Directory(header, table), manifest: JSON.parse(new TextDecoder().decode(text)) };
  } catch {
    throw new Damage("its manifest is not JSON");
  }
}
