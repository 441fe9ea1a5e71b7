// Stand-ins for a web server, and short ways to use the runtime, for scripts in Node.

import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { TRAITS } from "./format.js";
import { PackageSource } from "./index.js";

export const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** What a server with ranges answers. */
export function ranged(bytes, { headers }) {
  const [first, last] = headers.Range.match(/\d+/g).map(Number);
  if (first >= bytes.length) return new Response(null, { status: 416 });
  const body = bytes.subarray(first, last + 1);
  const range = `bytes ${first}-${first + body.length - 1}/${bytes.length}`;
  return new Response(body, { status: 206, headers: { "Content-Range": range } });
}

export async function fromDisk(url, request) {
  return existsSync(url) ? ranged(readFileSync(url), request) : new Response(null, { status: 404 });
}

export async function opened(path, fetch = fromDisk, options = {}) {
  const source = new PackageSource(pathToFileURL(path), { fetch, ...options });
  await source.open();
  return source;
}

/** The real `fetch`, which also lists each answer's path and length in its `log`. */
export function logging() {
  const logged = async (url, request) => {
    const response = await fetch(url, request);
    logged.log.push([url.pathname, Number(response.headers.get("Content-Length"))]);
    return response;
  };
  return Object.assign(logged, { log: [] });
}

/** A digest of each chunk of a known kind, by its place. */
export async function readAll(source) {
  const { directory } = source;
  const digests = Array(directory.length).fill(null);
  const read = async (places) =>
    (await source.read(places)).forEach((chunk, n) => (digests[places[n]] = chunk && digest(chunk.data)));
  await Promise.all(
    source.requestsFor([...digests.keys()].filter((place) => TRAITS[directory.get(place, "kind")])).map(read),
  );
  return digests;
}

/** [code, message] of the PackageError with which some work fails, or ["ok"]. Any other error is a crash. */
export function outcome(work) {
  return work().then(
    () => ["ok"],
    (error) => (error.name === "PackageError" ? [error.code, error.message] : Promise.reject(error)),
  );
}
