// The panel of switches and counts.

import { mix } from "./camera.js";
import { count, element, made, setText } from "./elements.js";
import { lossesText } from "./losses.js";
import { COMPONENT_BOUNDS, GROUP_BOUNDS, LOD_COLORS, SECTION_BOUNDS, materialColor } from "./palette.js";
import { componentCorners, groundComponents } from "./places.js";
import { Material } from "./runtime/terrain.js";
import { availableViews, keepForReload, keptForReload } from "./settings.js";

const VIEW_NAMES = {
  shaded: "Shaded",
  lod: "LOD colours",
  layer: "Layer weight",
  map: "Game's map",
  light: "Baked light",
  collision: "Collision",
};
const HINTS = {
  orbit: [
    "Drag to orbit, right-drag to pan, scroll to zoom. Double-click a place to go there.",
    "Drag to orbit. Two fingers pan and zoom.",
  ],
  fly: [
    "Drag to look. W A S D move, Q and E sink and rise, Shift hurries.",
    "Drag to look. Spread two fingers to fly ahead.",
  ],
  walk: [
    "Drag to look. W A S D walk, Shift runs. Double-click a place to stand there.",
    "Drag to look. Spread two fingers to walk ahead, or double-tap a place to stand there.",
  ],
};

function sizeText(bytes) {
  const power = Math.min(3, Math.max(0, Math.floor(Math.log2(bytes) / 10)));
  return `${(bytes / 1024 ** power).toFixed(power ? 2 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

function legendEntry([color, text]) {
  const swatch = made("i", {});
  swatch.style.background = `rgb(${color.map((value) => Math.round(value * 255)).join()})`;
  return made("li", {}, swatch, text);
}

/** It starts closed on a phone, and stays as it is through a new cook. */
export function preparePanel() {
  const isSmall = matchMedia("(max-width: 640px), (max-height: 480px)").matches;
  element("panel").open = keptForReload("panelOpen") ?? !isSmall;
}

export class Panel {
  #legend = "";

  constructor(viewer) {
    this.viewer = viewer;
    const { terrain, description } = viewer;
    const { record } = terrain;
    document.title = `${description.name} · ${description.platform}`;
    document.body.classList.remove("empty");
    setText("name", description.name);
    setText("platform", description.platform);
    setText("size", terrain.groundSize.join("×"));
    const material = record.material ? Object.keys(Material)[record.material] : "no layers";
    setText("facts", `${material}, WebGL ${viewer.context.webgl2 ? 2 : 1}`);
    const choices = {
      device: terrain.devices.map(({ name, first_lod: lod }) => [`${name} (from LOD ${lod})`, name]),
      view: availableViews(terrain).map((view) => [VIEW_NAMES[view], view]),
      layer: terrain.layers.map(({ name }, number) => [name, number]),
      map: terrain.maps.map(({ name }, number) => [name, number]),
    };
    for (const [id, options] of Object.entries(choices)) {
      element(id).append(...options.map(([text, value]) => new Option(text, value)));
    }
    this.listPlatforms();
    this.inputs = [...element("panel").querySelectorAll("[name]")];
    for (const input of this.inputs) input.addEventListener("change", () => this.#take(input));
    element("home").addEventListener("click", () => this.#goHome());
    element("component").placeholder = `0,0 to ${groundComponents(terrain).map((side) => side - 1)}`;
    element("component").addEventListener("input", ({ target }) => target.setCustomValidity(""));
    element("go").addEventListener("submit", (event) => this.#goToComponent(event));
    this.show(viewer.settings.panel);
  }

  /** The pins go with the panel, so that nothing lies over the picture. */
  show(isShown) {
    element("panel").hidden = element("pins").hidden = !isShown;
  }

  listPlatforms() {
    const { platforms, settings } = this.viewer;
    const option = (name) => new Option(name, name, false, name === settings.platform);
    element("platforms").replaceChildren(...platforms.map(option));
    element("platform-row").hidden = platforms.length < 2;
  }

  /** For `preparePanel`, after a reload. */
  keep() {
    keepForReload({ panelOpen: element("panel").open });
  }

  #take({ name, type, checked, value }) {
    const { viewer } = this;
    const chosen = ["layer", "map"].includes(name) ? Number(value) : value;
    viewer.set({ [name]: type === "checkbox" ? checked : chosen });
    if (name === "controls" && value === "walk") viewer.moves.startWalking(viewer.settings.camera);
  }

  #goHome() {
    const { viewer } = this;
    const { controls } = viewer.settings;
    viewer.marks.visited = null;
    viewer.set({ camera: null, target: null, controls: controls === "walk" ? "orbit" : controls });
  }

  #goToComponent(event) {
    event.preventDefault();
    const [{ viewer }, field] = [this, element("component")];
    const counts = groundComponents(viewer.terrain);
    const component = /^\s*(\d+)\s*[,.\s]\s*(\d+)\s*$/.exec(field.value)?.slice(1).map(Number);
    if (!component?.every((number, axis) => number < counts[axis])) {
      field.setCustomValidity(`Give a component as x,z, from ${field.placeholder}.`);
      return field.reportValidity();
    }
    viewer.goTo(mix(...componentCorners(viewer.terrain, component), 0.5), component);
    viewer.canvas.focus();
  }

  update(counts) {
    const { settings, loading, camera, terrain, description } = this.viewer;
    const most = description.working_sets[terrain.devices.indexOf(loading.scene.device)];
    for (const input of this.inputs) {
      const property = input.type === "checkbox" ? "checked" : "value";
      // Setting a list's value closes it in some browsers, even when nothing changes.
      if (String(input[property]) !== String(settings[input.name])) input[property] = settings[input.name];
    }
    element("layer-row").hidden = settings.view !== "layer";
    element("map-row").hidden = settings.view !== "map";
    element("progress").value = loading.progress;
    element("progress").hidden = loading.settled;
    const { missing, all } = terrain.parts;
    element("missing").hidden = !missing.size;
    const point = (place) => place.map((value) => value.toFixed(2)).join(",");
    const isCollision = settings.view === "collision";
    const texts = {
      missing: `Parts missing: ${count(missing.size)} of ${count(all.length)}. Their ground is drawn coarsely.`,
      triangles: count(isCollision ? counts.collisionTriangles : counts.triangles),
      "triangles-label": isCollision ? "collision triangles" : "triangles",
      "draw-calls": count(isCollision ? counts.heightfields : counts.drawCalls),
      "draw-calls-label": isCollision ? "heightfields" : "draw calls",
      losses: lossesText(terrain, loading.scene.device),
      memory: sizeText(counts.memoryBytes),
      held: `${sizeText(counts.heldBytes)} of ${sizeText(most.bytes)}`,
      objects: `${count(counts.heldObjects)} of ${count(most.objects)}`,
      components: `${count(counts.components)} (${count(counts.farComponents)} far)`,
      "group-count": count(counts.groups),
      altitude: `${counts.altitude.toFixed(1)} m`,
      "stat-camera": `--camera=${point(settings.camera)}`,
      "stat-target": `--target=${point(settings.target)}`,
      "stat-shape": `--fov=${settings.fov} --aspect=${camera.aspect.toFixed(3)}`,
      hint: HINTS[settings.controls][Number(matchMedia("(pointer: coarse)").matches)],
      notes: this.#notes().join(" "),
    };
    for (const [id, text] of Object.entries(texts)) setText(id, text);
    const legend = this.#legendEntries(counts);
    if (this.#legend !== String(legend)) element("legend").replaceChildren(...legend.map(legendEntry));
    this.#legend = String(legend);
  }

  #notes() {
    const { terrain, context, source, settings } = this.viewer;
    const lacking = [...source.decodedFormats];
    return [
      lacking.length &&
        `This browser refuses some ${lacking.join(" and ")} textures. They are shown decoded, and take more memory.`,
      terrain.record.material === Material.splats &&
        !context.atlasMips &&
        "Atlases go without mips in this browser.",
      settings.view === "layer" &&
        "This view has no groups and no far field, so its counts are not the device's.",
      settings.view === "map" &&
        "This view has no groups, and holds maps at any distance, so its counts are not the device's.",
    ].filter(Boolean);
  }

  #legendEntries(counts) {
    const { terrain, settings } = this.viewer;
    const entries =
      {
        lod: counts.sectionsPerLod.flatMap((sections, lod) =>
          sections ? [[LOD_COLORS[lod], `LOD ${lod}: ${count(sections)}`]] : [],
        ),
        light: [
          [[0.98, 0.94, 0.86], "sun"],
          [[0.3, 0.42, 0.66], "shadow"],
          [[0.08, 0.1, 0.16], "occluded"],
        ],
        layer: [
          [[1, 0.85, 0.3], "full weight"],
          [[0, 0.3, 0.42], "none"],
        ],
        map: [
          [[1, 0.85, 0.3], "255"],
          [[0, 0.3, 0.42], "0"],
        ],
        collision: terrain.physicalMaterials.map(({ name }, number) => [materialColor(number), name]),
      }[settings.view] ?? [];
    if (settings.view === "lod" && counts.groups) entries.push([[0.45, 0.45, 0.45], "darker: groups"]);
    if (settings.bounds) {
      entries.push([GROUP_BOUNDS, "group"], [COMPONENT_BOUNDS, "component"], [SECTION_BOUNDS, "section"]);
    }
    return entries;
  }
}
