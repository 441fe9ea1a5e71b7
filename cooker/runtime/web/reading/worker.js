// A worker that decodes chunks for decoders.js.

import { decodeChunks } from "./chunks.js";

onmessage = async ({ data: { number, jobs } }) => {
  try {
    const chunks = await decodeChunks(jobs);
    postMessage({ number, chunks }, { transfer: chunks.map(({ data }) => data.buffer) });
  } catch (error) {
    postMessage({ number, damage: error.message });
  }
};
