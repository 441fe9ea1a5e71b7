// Mouse, touch and keys, turned into moves of the camera.

import { add, clamp, scale, subtract } from "./camera.js";

/** Right, up and forward. */
const KEYS = {
  KeyW: [0, 0, 1],
  ArrowUp: [0, 0, 1],
  KeyS: [0, 0, -1],
  ArrowDown: [0, 0, -1],
  KeyD: [1, 0, 0],
  ArrowRight: [1, 0, 0],
  KeyA: [-1, 0, 0],
  ArrowLeft: [-1, 0, 0],
  KeyE: [0, 1, 0],
  KeyQ: [0, -1, 0],
};

export class Controls {
  #pointers = new Map();
  #held = new Set();
  #fast = false;
  #stepped = 0;
  #lastUsedKeys = false;

  /** `viewer` gives moves, pointInView(event) and requestFrame(). */
  constructor(canvas, viewer) {
    const { moves } = viewer;
    Object.assign(this, { canvas, viewer, moves });
    canvas.addEventListener("pointerdown", (event) => {
      canvas.focus();
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, [event.clientX, event.clientY]);
    });
    canvas.addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) {
      canvas.addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
    // Its parent also gets what lands on a pin.
    canvas.parentElement.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const amount = clamp(event.deltaY * (event.deltaMode ? 0.04 : 0.0012), -0.5, 0.5);
        moves.zoom(Math.exp(amount), viewer.pointInView(event));
      },
      { passive: false },
    );
    canvas.addEventListener("dblclick", (event) => moves.approach(viewer.pointInView(event)));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("keydown", (event) => this.#key(event, true));
    addEventListener("keyup", (event) => this.#key(event, false));
    addEventListener("blur", () => this.#held.clear());
    addEventListener("pointerdown", () => (this.#lastUsedKeys = false));
    // A list would keep the arrows. It may, for someone who is stepping through it with them.
    addEventListener(
      "change",
      ({ target }) => target.matches("select") && !this.#lastUsedKeys && canvas.focus(),
    );
  }

  #drag(event) {
    const { moves } = this;
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = [event.clientX, event.clientY];
    const [across, down] = subtract(now, before).map((pixels) => pixels / this.canvas.clientHeight);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.#pointers.set(event.pointerId, now);
    if (other) {
      const spread = (point) => Math.max(1, Math.hypot(...subtract(point, other)));
      const [clientX, clientY] = scale(add(now, other), 0.5);
      moves.pan(across / 2, down / 2);
      moves.zoom(spread(before) / spread(now), this.viewer.pointInView({ clientX, clientY }));
    } else if (event.shiftKey || event.buttons & 6) moves.pan(across, down);
    else moves.turn(across, down);
  }

  #key(event, down) {
    this.#fast = event.shiftKey;
    if (!down) return this.#held.delete(event.code);
    this.#lastUsedKeys = true;
    const takesIt = event.code.startsWith("Arrow") ? "select, #component" : "#component";
    const forPanel = event.target.closest?.(takesIt) || event.ctrlKey || event.metaKey || event.altKey;
    if (forPanel || !KEYS[event.code]) return;
    event.preventDefault();
    if (!this.#held.size) this.#stepped = performance.now();
    this.#held.add(event.code);
    this.viewer.requestFrame();
  }

  /** Moves on for the keys that are held. It is called once a frame. */
  step() {
    if (!this.#held.size) return;
    const now = performance.now();
    const seconds = Math.min(0.1, (now - this.#stepped) / 1000);
    this.#stepped = now;
    const amounts = [...this.#held].map((code) => KEYS[code]).reduce(add);
    this.moves.travel(scale(amounts, seconds * (this.#fast ? 4 : 1)));
  }
}
