// What the user has chosen. It lives after the # of the page's address, so it survives a reload and can be shared.

import { NONE } from "./runtime/terrain.js";

const SAVE_MILLISECONDS = 300; // browsers limit how often the address may change
const SWITCHES = { 0: false, false: false, 1: true, true: true, "": true };
const MOST_QUOTED = 40; // letters of the address

export function availableViews({ record, layers, maps }) {
  const offered = {
    shaded: true,
    lod: true,
    layer: layers.length,
    map: maps.length,
    light: record.light_texels,
    collision: record.collision_lod !== NONE,
  };
  return Object.keys(offered).filter((view) => offered[view]);
}

/** With no `camera` and `target`, the whole terrain is shown. */
export function defaultSettings(terrain, platform) {
  return {
    camera: null,
    target: null,
    fov: 60,
    platform,
    device: terrain.devices[0].name,
    controls: "orbit",
    view: "shaded",
    layer: 0,
    map: 0,
    wireframe: false,
    bounds: false,
    haze: true,
    panel: true,
    sky: true,
    morph: true,
    skirts: true,
    smooth: true,
    compressed: true,
    groups: true,
  };
}

export const addressWords = () => new URLSearchParams(location.hash.slice(1));

// A reader is {read, takes}: `read` gives a text's value or undefined, and `takes` says what would do.
const number = (text) => (text.trim() ? Number(text) : NaN);
const point = {
  read(text) {
    const values = text.split(",").map(number);
    return values.length === 3 && values.every((value) => Math.abs(value) < 1e15) ? values : undefined;
  },
  takes: "x,y,z in metres",
};
const degrees = {
  read: (text) => (number(text) >= 1 && number(text) <= 170 ? number(text) : undefined),
  takes: "1 to 170 degrees",
};
const onOrOff = {
  read: (text) => (Object.hasOwn(SWITCHES, text) ? SWITCHES[text] : undefined),
  takes: "0 or 1",
};
const oneOf = (names) => ({
  read: (text) => names.find((name) => name === text),
  takes: new Intl.ListFormat("en-GB", { type: "disjunction" }).format(names),
});
const numberIn = (rows) => ({
  read: (text) => (number(text) in rows ? number(text) : undefined),
  takes: rows.length ? `0 to ${rows.length - 1}` : "nothing in this package",
});

/** As {settings, ignored}: the defaults with what the address says, and a sentence for all that makes no sense. */
export function readSettings(terrain, defaults, platforms) {
  const readers = {
    camera: point,
    target: point,
    fov: degrees,
    platform: oneOf(platforms),
    device: oneOf(terrain.devices.map(({ name }) => name)),
    controls: oneOf(["orbit", "fly", "walk"]),
    view: oneOf(availableViews(terrain)),
    layer: numberIn(terrain.layers),
    map: numberIn(terrain.maps),
  };
  const [settings, ignored] = [{ ...defaults }, []];
  const ignore = (words, why) => {
    const quoted = words.length > MOST_QUOTED ? `${words.slice(0, MOST_QUOTED)}…` : words;
    ignored.push(`Ignored “${quoted}” in the address: ${why}.`);
  };
  for (const [name, text] of addressWords()) {
    if (!Object.hasOwn(defaults, name)) {
      ignore(name, "there is no such key");
      continue;
    }
    const { read, takes } = readers[name] ?? onOrOff;
    if (read(text) === undefined) ignore(`${name}=${text}`, `it takes ${takes}`);
    else settings[name] = read(text);
  }
  if (settings.camera && String(settings.camera) === String(settings.target)) {
    ignore(`target=${settings.target}`, "the camera is there");
    settings.target = null;
  }
  return { settings, ignored };
}

let pendingSave;

/** Writes those that differ from the defaults. */
export function saveSettings(settings, defaults) {
  clearTimeout(pendingSave);
  const kept = Object.entries(settings).filter(([name, value]) => value !== defaults[name]);
  const words = kept.map(([name, value]) => [name, typeof value === "boolean" ? Number(value) : value]);
  history.replaceState(history.state, "", `#${String(new URLSearchParams(words)).replaceAll("%2C", ",")}`);
}

export function saveSoon(save) {
  clearTimeout(pendingSave);
  pendingSave = setTimeout(save, SAVE_MILLISECONDS);
}

/** For what should outlast a new cook, and has no place in an address that is shared. */
export function keepForReload(values) {
  history.replaceState({ ...history.state, ...values }, "");
}

export const keptForReload = (name) => history.state?.[name];
