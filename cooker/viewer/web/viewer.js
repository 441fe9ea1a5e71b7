// One package on one canvas: its settings, what is loaded, and a frame whenever either changes.

import { Camera } from "./camera.js";
import { createContext } from "./context.js";
import { Controls } from "./controls.js";
import { Gpu } from "./gpu.js";
import { Panel, showProblem } from "./panel.js";
import { Renderer } from "./renderer.js";
import { Kind, Loading, LookUps, Resources, Scene } from "./runtime/index.js";
import { defaultSettings, readSettings, saveSettings, saveSettingsSoon } from "./settings.js";

const MOST_PIXEL_RATIO = 2;

export class Viewer {
  /** What the server says is wrong with the package's file, if anything. */
  fileProblem = null;
  #pendingFrame = 0;
  #waiting = [];
  #sceneKey;

  /** `description` is terrain.json. */
  constructor(canvas, description, source, shaders) {
    const { terrain } = source;
    Object.assign(this, { canvas, description, source, terrain });
    this.defaults = defaultSettings(terrain, this.aspect);
    this.settings = readSettings(terrain, this.defaults);
    this.context = createContext(canvas, terrain, this.settings);
    source.takes = this.context.formats.takes;
    const onChange = (chain) => this.resources.outdate(chain);
    this.loading = new Loading(source, { onChange, onProgress: () => this.requestFrame() });
    this.lookUps = new LookUps(this.loading);
    this.resources = new Resources(new Gpu(this.context), this.loading.store);
    this.renderer = new Renderer(this.context, this.loading, this.resources, shaders);
    this.#chooseScene();
    this.controls = new Controls(canvas, this);
    this.panel = new Panel(this);
    new ResizeObserver(() => this.requestFrame()).observe(canvas);
    addEventListener("hashchange", () => this.set(readSettings(terrain, this.defaults)));
    this.requestFrame();
  }

  #chooseScene() {
    const { device: name, groups, view } = this.settings;
    // Only layers have weights, so their view has no far field.
    const options = { groups: Boolean(groups), farField: view !== "layer" };
    // Only components have maps.
    if (view === "map") Object.assign(options, { groups: false, mapDistance: Infinity });
    const key = JSON.stringify([name, options]);
    if (key === this.#sceneKey) return;
    this.#sceneKey = key;
    const device = this.terrain.devices.find((one) => one.name === name);
    this.loading.setScene(new Scene(this.terrain, device, options));
  }

  get aspect() {
    return Math.max(1, this.canvas.clientWidth) / Math.max(1, this.canvas.clientHeight);
  }

  get camera() {
    const { camera, target, fov } = this.settings;
    return new Camera(camera, target, fov, this.aspect);
  }

  ground(x, z) {
    return this.loading.ground(x, z);
  }

  set(changes) {
    const { smooth, compressed } = this.settings;
    Object.assign(this.settings, changes);
    // These two are fixed when the context is made.
    if (smooth !== this.settings.smooth || compressed !== this.settings.compressed) return this.reload();
    this.#chooseScene();
    saveSettingsSoon(this.settings, this.defaults);
    this.requestFrame();
  }

  /** Starts over, with the camera and every switch as they are. */
  reload() {
    saveSettings(this.settings, this.defaults);
    location.reload();
  }

  requestFrame() {
    this.#pendingFrame ||= requestAnimationFrame(() => {
      this.#pendingFrame = 0;
      this.controls.step();
      if (!this.#waiting.length) return this.draw();
      // A script wants only the finished picture.
      this.#stream(true);
      if (this.loading.settled) for (const resolve of this.#waiting.splice(0)) resolve();
    });
  }

  /** Returns the components whose collision is on show. */
  #stream(exact) {
    const { view, controls, camera, target } = this.settings;
    const collided =
      view === "collision" ? this.renderer.collision.around(controls === "orbit" ? target : camera) : [];
    const { collision_index: index } = this.loading.scene.device;
    const places = collided.flatMap((unit) => this.terrain.directory.places(Kind.collision, unit, index));
    this.loading.update(camera, { places, exact });
    return collided;
  }

  /** Draws now, with what has arrived, and returns the counts. */
  draw() {
    const { canvas, loading, resources } = this;
    const ratio = Math.min(devicePixelRatio, MOST_PIXEL_RATIO);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.max(1, Math.round(side * ratio)),
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const collided = this.#stream(false);
    resources.refresh();
    const drawn = this.renderer.draw(this.camera, this.settings, collided);
    const { joined } = this.renderer.geometry.buffers;
    // What is held counts as a report's working set does: with the directory and the joined indices.
    const counts = {
      ...drawn,
      memoryBytes: resources.bytes,
      chunkBytes: loading.chunkBytes,
      heldBytes: loading.chunkBytes + this.terrain.directory.bytes + joined.bytes,
      heldObjects: resources.objects + joined.objects,
    };
    this.panel.update(counts);
    const retried = loading.error && `${loading.error.message} Trying again.`;
    showProblem(this.fileProblem ?? loading.failure?.message ?? retried);
    return counts;
  }

  /** For scripts: applies settings, waits for all that they need, draws, and gives the counts. */
  async show(changes = {}) {
    this.set(changes);
    this.#stream(true);
    if (!this.loading.settled) await new Promise((resolve) => this.#waiting.push(resolve));
    cancelAnimationFrame(this.#pendingFrame);
    this.#pendingFrame = 0;
    const counts = this.draw();
    if (this.loading.failure) throw this.loading.failure;
    return counts;
  }
}
