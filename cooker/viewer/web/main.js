// Starts the previewer, follows its cook, and starts it over when the package changes.

import { element } from "./elements.js";
import { Findings } from "./findings.js";
import { showProblem, showStatus } from "./messages.js";
import { preparePanel } from "./panel.js";
import { PackageSource } from "./runtime/index.js";
import { ServedSource } from "./served_source.js";
import { addressWords } from "./settings.js";
import { Viewer } from "./viewer.js";

const PACKAGE = "package.terrain";
const LIVE_POLL_MILLISECONDS = 500;
const EXPORT_POLL_MILLISECONDS = 5000;
const STOPPED = "`cooker view` has stopped, so this page no longer updates.";

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const forPlatform = (path, platform) => (platform ? `${path}?${new URLSearchParams({ platform })}` : path);

async function fetchJson(path) {
  const response = await fetch(path, { cache: "no-store" });
  if (!response.ok) throw new Error(`${path} did not load: the server answered ${response.status}.`);
  return response.json();
}

/** Shows how the cook stands, and promises that. Null if the server is gone. */
async function followCook(findings, platform) {
  const status = await fetchJson(forPlatform("status.json", platform)).catch(() => null);
  showStatus(status ?? { findings: [], progress: 0, problem: STOPPED });
  if (status) findings.update(status.findings);
  return status;
}

/** Promises terrain.json, once a cook has left a package. */
async function firstPackage(findings) {
  const asked = addressWords().get("platform");
  for (;;) {
    const description = await fetchJson(forPlatform("terrain.json", asked));
    if (description) return description;
    element("panel").hidden = !(await followCook(findings, asked))?.findings.length;
    await pause(LIVE_POLL_MILLISECONDS);
  }
}

const differs = (description, { revision, missing_parts: missing }) =>
  revision !== description.revision || String(missing) !== String(description.missing_parts);

async function watchCook(viewer, findings) {
  const { description } = viewer;
  for (; ; await pause(LIVE_POLL_MILLISECONDS)) {
    const status = await followCook(findings, description.platform);
    if (!status || status.problem) continue;
    // Requests may have failed for a cook that has since been taken back.
    if (differs(description, status) || viewer.loading.failure?.code === "changed") return viewer.reload();
    viewer.offerPlatforms(status.platforms);
  }
}

async function watchExport(viewer) {
  for (;;) {
    await pause(EXPORT_POLL_MILLISECONDS);
    const now = !document.hidden && (await fetchJson("terrain.json").catch(() => null));
    if (now && differs(viewer.description, now)) return viewer.reload();
  }
}

async function start() {
  preparePanel();
  const findings = new Findings();
  const [description, shaders] = await Promise.all([firstPackage(findings), fetchJson("shaders.json")]);
  const { live, platform } = description;
  const source = live ? new ServedSource(forPlatform(PACKAGE, platform)) : new PackageSource(PACKAGE);
  const terrain = await source.open().catch((error) => {
    // The package may be half way through a new cook or export.
    if (live || error.code === "changed") setTimeout(() => location.reload(), LIVE_POLL_MILLISECONDS);
    throw error;
  });
  terrain.parts.missing = new Set(description.missing_parts);
  const canvas = element("canvas");
  const viewer = new Viewer(canvas, description, source, shaders);
  findings.attach(viewer);
  // Phones take the context from a page in the background. It comes back only if the loss is acknowledged.
  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextrestored", () => viewer.reload());
  if (live) watchCook(viewer, findings);
  else watchExport(viewer);
  return viewer;
}

showProblem("page", null);
addEventListener("error", (event) => showProblem("page", event.error?.message ?? event.message));
// Safari zooms the page at a pinch whatever the styles say, and the canvas would leave no way back.
addEventListener("gesturestart", (event) => event.preventDefault());
window.previewer = start();
window.previewer.catch((error) => showProblem("page", error.message));
