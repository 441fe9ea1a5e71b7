// The camera's axes, planes and matrix. Vectors are arrays of three numbers, in f64.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const add = (a, b) => a.map((value, axis) => value + b[axis]);
export const subtract = (a, b) => a.map((value, axis) => value - b[axis]);
export const scale = (a, factor) => a.map((value) => value * factor);
export const length = (a) => Math.sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2]);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const mix = (a, b, share) => add(a, scale(subtract(b, a), share));
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

export class Camera {
  /** `fov` is vertical, in degrees. Looking straight down, −z is up. */
  constructor(position, target, fov, aspect) {
    Object.assign(this, { position, aspect });
    const toward = subtract(target, position);
    this.forward = toward.map((value) => value / length(toward));
    const level = Math.hypot(this.forward[0], this.forward[2]);
    this.right = level > 1e-9 ? [-this.forward[2] / level, 0, this.forward[0] / level] : [1, 0, 0];
    this.up = cross(this.right, this.forward);
    this.tangent = Math.tan((fov * (Math.PI / 180)) / 2);
  }

  /** Inward normals of the five planes through the camera that bound the view. */
  get planes() {
    const tall = scale(this.forward, this.tangent);
    const wide = scale(tall, this.aspect);
    return [
      this.forward,
      add(wide, this.right),
      subtract(wide, this.right),
      add(tall, this.up),
      subtract(tall, this.up),
    ];
  }

  /** The direction through a point of the view, where x and y run from −1 to 1. */
  ray(x, y) {
    const sideways = scale(this.right, x * this.tangent * this.aspect);
    return add(this.forward, add(sideways, scale(this.up, y * this.tangent)));
  }

  /** The point [x, y] of the view at which a place shows, or null if it is out of view. */
  project(place) {
    const toward = subtract(place, this.position);
    const height = dot(toward, this.forward) * this.tangent;
    const point = [dot(toward, this.right) / (height * this.aspect), dot(toward, this.up) / height];
    return height > 0 && point.every((along) => Math.abs(along) <= 1) ? point : null;
  }

  /** Column by column, for places that are relative to the camera. */
  viewProjection(near, far) {
    const depth = (far + near) / (far - near);
    const column = (axis) => [
      this.right[axis] / (this.tangent * this.aspect),
      this.up[axis] / this.tangent,
      this.forward[axis] * depth,
      this.forward[axis],
    ];
    return [...column(0), ...column(1), ...column(2), 0, 0, (-2 * far * near) / (far - near), 0];
  }
}
