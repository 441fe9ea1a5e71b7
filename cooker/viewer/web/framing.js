// Cameras that show something: the whole terrain, or one place of it. Each is {camera, target}.

import { Camera, add, dot, scale, subtract } from "./camera.js";

const FILLED = 0.92; // of the view's width or height
const HOME_HEADING = -0.12; // radians from north

/** The direction of a camera that looks `slope` radians down. */
const looking = (heading, slope) => [
  Math.sin(heading) * Math.cos(slope),
  -Math.sin(slope),
  -Math.cos(heading) * Math.cos(slope),
];

/** From the south, with all of the terrain's box in view. A tall view looks down more steeply. */
export function homeCamera({ low, high }, fov, aspect) {
  const direction = looking(HOME_HEADING, aspect < 1 ? 0.95 : 0.7);
  const { right, up, forward, tangent } = new Camera([0, 0, 0], direction, fov, aspect);
  const corners = Array.from({ length: 8 }, (_, bits) =>
    low.map((least, axis) => ((bits >> axis) & 1 ? high[axis] - least : 0)),
  );
  // Two opposite planes of a slope that touch the box meet `back` from its corner, and `aside` along their axis.
  const fit = (axis, slope) => {
    const [one, other] = [1, -1].map((side) =>
      Math.max(...corners.map((corner) => side * dot(corner, axis) - slope * dot(corner, forward))),
    );
    return { aside: scale(axis, (one - other) / 2), back: (one + other) / (2 * slope) };
  };
  const slopes = [FILLED * tangent * aspect, FILLED * tangent];
  const back = Math.max(fit(right, slopes[0]).back, fit(up, slopes[1]).back);
  // The box is in the middle between the narrowest planes that meet at that distance.
  const centring = (axis, widest) => {
    let slope = widest;
    for (let step = widest / 2; step > widest / 1000; step /= 2) {
      if (fit(axis, slope - step).back <= back) slope -= step;
    }
    return fit(axis, slope).aside;
  };
  const camera = [low, centring(right, slopes[0]), centring(up, slopes[1]), scale(forward, -back)].reduce(
    add,
  );
  const middle = scale(add(low, high), 0.5);
  return { camera, target: add(camera, scale(forward, dot(subtract(middle, camera), forward))) };
}

/** From above and aside, so far that a component around `target` is in view. It keeps the heading of `from`. */
export function placeCamera({ record, sectionSize }, target, { right, tangent, aspect }) {
  const side = record.sections * Math.max(...sectionSize);
  const direction = looking(Math.atan2(right[2], right[0]), 0.8);
  return {
    camera: subtract(target, scale(direction, (0.9 * side) / (tangent * Math.min(1, aspect)))),
    target,
  };
}
