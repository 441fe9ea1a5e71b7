// Starts the previewer, and starts it over when the package is cooked again or its parts come or go.

import { showProblem } from "./panel.js";
import { PackageSource } from "./runtime/index.js";
import { ServedSource } from "./served_source.js";
import { Viewer } from "./viewer.js";

const PACKAGE = "package.terrain";
const POLL_MILLISECONDS = 700;

async function fetchJson(path) {
  const response = await fetch(path, { cache: "no-cache" });
  if (!response.ok) throw new Error(`${path} did not load: the server answered ${response.status}.`);
  return response.json();
}

async function watch(viewer) {
  const { description } = viewer;
  const gone = { ...description, problem: "`cooker view` has stopped, so this page no longer updates." };
  const { revision, missing_parts: missing, problem } = await fetchJson("status.json").catch(() => gone);
  const changed = revision !== description.revision || String(missing) !== String(description.missing_parts);
  // Requests may have failed for a cook that has since been taken back.
  const isOutdated = viewer.loading.failure?.code === "changed";
  if ((changed || isOutdated) && !problem) return viewer.reload();
  if (problem !== viewer.fileProblem) {
    viewer.fileProblem = problem;
    viewer.requestFrame();
  }
  setTimeout(watch, POLL_MILLISECONDS, viewer);
}

async function start() {
  const [description, shaders] = await Promise.all(["terrain.json", "shaders.json"].map(fetchJson));
  const canvas = document.getElementById("canvas");
  const source = description.live ? new ServedSource(PACKAGE) : new PackageSource(PACKAGE);
  const terrain = await source.open().catch((error) => {
    // The package may be half way through a new cook.
    if (description.live) setTimeout(() => location.reload(), POLL_MILLISECONDS);
    throw error;
  });
  terrain.parts.missing = new Set(description.missing_parts);
  const viewer = new Viewer(canvas, description, source, shaders);
  // Phones take the context from a page in the background. It comes back only if the loss is acknowledged.
  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextrestored", () => viewer.reload());
  if (description.live) setTimeout(watch, POLL_MILLISECONDS, viewer);
  return viewer;
}

showProblem(null);
addEventListener("error", (event) => showProblem(event.error?.message ?? event.message));
window.previewer = start();
window.previewer.catch((error) => showProblem(error.message));
