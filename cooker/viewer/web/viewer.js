// One package on one canvas: its settings, what is loaded, and a frame whenever either changes.

import { Camera } from "./camera.js";
import { createContext } from "./context.js";
import { Controls } from "./controls.js";
import { homeCamera } from "./framing.js";
import { Gpu } from "./gpu.js";
import { Marks } from "./marks.js";
import { showIgnored, showProblem } from "./messages.js";
import { Moves } from "./moves.js";
import { Panel } from "./panel.js";
import { Readout } from "./readout.js";
import { Renderer } from "./renderer.js";
import { Kind, Loading, LookUps, Resources, Scene } from "./runtime/index.js";
import {
  defaultSettings,
  keepForReload,
  keptForReload,
  readSettings,
  saveSettings,
  saveSoon,
} from "./settings.js";

const MOST_PIXEL_RATIO = 2;
/** These are fixed when the page starts. */
const NEEDING_RELOAD = ["platform", "smooth", "compressed"];

export class Viewer {
  #pendingFrame = 0;
  #waiting = [];
  #sceneKey;
  #isReloading = false;
  /** What put the camera where it is: "home", which follows the canvas's shape, "address", "user" or "script". */
  #placedBy;

  /** `description` is terrain.json. */
  constructor(canvas, description, source, shaders) {
    const { terrain } = source;
    Object.assign(this, { canvas, description, source, terrain });
    this.platforms = description.platforms;
    this.defaults = defaultSettings(terrain, description.platform);
    this.settings = this.#readAddress();
    this.#takeCamera(this.settings, "address");
    this.context = createContext(canvas, terrain, this.settings);
    source.takes = this.context.formats.takes;
    const onChange = (chain) => this.resources.outdate(chain);
    this.loading = new Loading(source, { onChange, onProgress: () => this.requestFrame() });
    this.lookUps = new LookUps(this.loading);
    this.resources = new Resources(new Gpu(this.context), this.loading.store);
    this.renderer = new Renderer(this.context, this.loading, this.resources, shaders);
    this.marks = new Marks(this.context.gl, this.lookUps, this.renderer.programs);
    this.#chooseScene();
    this.moves = new Moves(this);
    this.controls = new Controls(canvas, this);
    this.readout = new Readout(canvas, this);
    this.panel = new Panel(this);
    this.#followHome();
    new ResizeObserver(() => this.requestFrame()).observe(canvas);
    addEventListener("hashchange", () => this.set(this.#readAddress(), "address"));
    if (keptForReload("destination")) this.goTo(keptForReload("destination"));
    keepForReload({ destination: null });
    this.requestFrame();
  }

  #readAddress() {
    const { settings, ignored } = readSettings(this.terrain, this.defaults, this.platforms);
    showIgnored(ignored);
    return settings;
  }

  /** Where `camera` or `target` is null, that of the whole terrain's view stands in. */
  #takeCamera({ camera, target }, placedBy) {
    if (camera === undefined && target === undefined) return;
    this.#placedBy = camera === null && target === null ? "home" : placedBy;
    if (placedBy !== "user" || this.#placedBy === "home") this.moves?.stopFlight();
    if (camera !== null && target !== null) return;
    const home = homeCamera(this.terrain, this.settings.fov, this.aspect);
    this.settings.camera ??= home.camera;
    this.settings.target ??= home.target;
  }

  #followHome() {
    if (this.#placedBy !== "home") return;
    Object.assign(this.settings, homeCamera(this.terrain, this.settings.fov, this.aspect));
    if (this.settings.controls === "walk") this.moves.startWalking(this.settings.target);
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

  /** Where an event lies in the view, as [x, y] from −1 to 1. */
  pointInView({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return [(2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height];
  }

  /** The hit of the ray through such a point, or null. */
  groundUnder(point) {
    const { camera } = this;
    return this.lookUps.raycast(camera.position, camera.ray(...point));
  }

  set(changes, placedBy = "user") {
    const before = { ...this.settings };
    Object.assign(this.settings, changes);
    this.#takeCamera(changes, placedBy);
    if (NEEDING_RELOAD.some((name) => before[name] !== this.settings[name])) return this.reload();
    this.#chooseScene();
    this.panel.show(this.settings.panel);
    saveSoon(() => this.#save());
    this.requestFrame();
  }

  /** Flies to [x, z]. With a `component`, that is outlined. */
  goTo(metres, component = null) {
    this.marks.visited = component;
    this.moves.flyTo(metres);
  }

  /** As for `Marks.set`. */
  setMarks(marks) {
    if (!marks.length && this.marks.isEmpty) return;
    this.marks.set(marks);
    this.requestFrame();
  }

  /** A project's platforms come and go with its cooks. */
  offerPlatforms(platforms) {
    if (!platforms.length || String(platforms) === String(this.platforms)) return;
    this.platforms = platforms;
    this.panel.listPlatforms();
  }

  #save() {
    const home = this.#placedBy === "home" && { camera: null, target: null };
    // The platform is kept wherever there is a choice, since its default moves to one with a fault.
    const choice = this.platforms.length > 1 && { platform: null };
    const elsewhere = this.settings.platform !== this.description.platform;
    const unshared = elsewhere && { device: this.defaults.device, layer: 0 };
    saveSettings({ ...this.settings, ...home, ...unshared }, { ...this.defaults, ...choice });
  }

  /** Starts over, with the camera and every switch as they are. */
  reload() {
    if (this.#isReloading) return;
    this.#isReloading = true;
    this.#save();
    this.panel.keep();
    location.reload();
  }

  requestFrame() {
    this.#pendingFrame ||= requestAnimationFrame(() => {
      this.#pendingFrame = 0;
      this.controls.step();
      this.moves.stepFlight();
      if (!this.#waiting.length) return this.draw();
      // A script wants only the finished picture.
      this.#stream(true);
      if (this.loading.settled) for (const resolve of this.#waiting.splice(0)) resolve();
    });
  }

  /** Asks for what the camera needs, and returns the components whose collision is on show. */
  #stream(exact) {
    const { loading, terrain } = this;
    this.#followHome();
    const { view, controls, camera, target } = this.settings;
    const collided =
      view === "collision" ? this.renderer.collision.around(controls === "orbit" ? target : camera) : [];
    const { collision_index: index } = loading.scene.device;
    const places = [
      ...collided.flatMap((unit) => terrain.directory.places(Kind.collision, unit, index)),
      ...this.readout.places.filter((place) => !loading.store.has(place)),
    ];
    loading.update(camera, { places, exact });
    // Until all has arrived, the ground's height is an estimate.
    const mayMove = loading.settled && this.#placedBy !== "script";
    return mayMove && this.moves.mendHeight(this.#placedBy === "address") ? this.#stream(exact) : collided;
  }

  /** Draws now, with what has arrived, and returns the counts. */
  draw() {
    const { canvas, loading, resources, settings } = this;
    const ratio = Math.min(devicePixelRatio, MOST_PIXEL_RATIO);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.max(1, Math.round(side * ratio)),
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const collided = this.#stream(false);
    resources.refresh();
    const drawn = this.renderer.draw(this.camera, settings, collided, settings.panel ? this.marks : null);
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
    this.readout.update();
    // A server says when its new package is whole. An export has none to ask.
    if (loading.failure?.code === "changed" && !this.description.live) this.reload();
    showProblem(
      "loading",
      loading.failure?.message ?? (loading.error && `${loading.error.message} Trying again.`),
    );
    return counts;
  }

  /** For scripts: applies settings, waits for all that they need, draws, and gives the counts. */
  async show(changes = {}) {
    this.set(changes, "script");
    this.#stream(true);
    if (!this.loading.settled) await new Promise((resolve) => this.#waiting.push(resolve));
    cancelAnimationFrame(this.#pendingFrame);
    this.#pendingFrame = 0;
    const counts = this.draw();
    if (this.moves.isFlying) this.requestFrame();
    if (this.loading.failure) throw this.loading.failure;
    return counts;
  }
}
