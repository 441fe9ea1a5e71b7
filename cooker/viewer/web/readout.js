// What lies under the pointer, or under the last touch: its component, its place and its layers.

import { element, setText, showText } from "./elements.js";
import { paintAt } from "./paint.js";
import { placeAt, placeText } from "./places.js";

const LEAST_SHARE = 0.005;

export class Readout {
  /** Of the chunks that it reads, which the device may not hold from so far away. */
  places = [];
  /** Gives the hit. A mouse's is of whatever is under it now, and a finger's stays where it touched. */
  #hit = () => null;

  constructor(canvas, viewer) {
    this.viewer = viewer;
    const follow = (type, ofFinger, hitFor) =>
      canvas.addEventListener(type, (event) => {
        if ((event.pointerType === "touch") !== ofFinger) return;
        this.#hit = hitFor(viewer.pointInView(event));
        this.update();
      });
    follow("pointermove", false, (point) => () => viewer.groundUnder(point));
    follow("pointerleave", false, () => () => null);
    follow("pointerdown", true, (point) => {
      const hit = viewer.groundUnder(point);
      return () => hit;
    });
  }

  update() {
    const { viewer } = this;
    const { terrain, loading, settings } = viewer;
    const hit = settings.panel && this.#hit();
    element("readout").hidden = !hit;
    if (!hit) return;
    const [x, y, z] = hit.point;
    const [place, { shares, places }] = [placeAt(terrain, x, z), paintAt(loading, x, z)];
    if (String(places) !== String(this.places)) viewer.requestFrame();
    this.places = places;
    const layers = shares
      .filter(([, share]) => !(share < LEAST_SHARE))
      .sort((a, b) => b[1] - a[1])
      .map(([layer, share]) => terrain.layers[layer].name + (share ? ` ${Math.round(100 * share)}%` : ""));
    const material = settings.view === "collision" && hit.material ? [`collides as ${hit.material}`] : [];
    setText("readout-component", `Component ${place.component} · ${y.toFixed(1)} m high`);
    setText("readout-place", placeText(place));
    showText("readout-layers", [...layers, ...material].join(" · "));
  }
}
