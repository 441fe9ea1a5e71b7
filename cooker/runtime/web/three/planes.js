// A three.js camera's view, as the planner takes it.

import { Matrix3, Matrix4, Vector3 } from "three";

/**
 * The planes around the view, in the space of an object and from the camera's place, as [x, y, z, offset].
 * The views of an ArrayCamera have no one frustum, and so no planes.
 */
export function viewPlanes(camera, object) {
  if (camera.isArrayCamera) return [];
  const { elements } = camera.projectionMatrix;
  const row = (number) => [0, 4, 8, 12].map((column) => elements[column + number]);
  const sides = [0, 1].flatMap((axis) =>
    [1, -1].map((sign) => row(3).map((w, n) => w + sign * row(axis)[n])),
  );
  const near = [0, 0, -1, camera.isOrthographicCamera ? -camera.near : 0];
  const far = [0, 0, 1, camera.far ?? Infinity];
  const toView = new Matrix4().multiplyMatrices(camera.matrixWorldInverse, object.matrixWorld);
  const normalsFromView = new Matrix3().setFromMatrix4(toView).transpose();
  return [near, far, ...sides].map((plane) => [
    ...new Vector3().fromArray(plane).applyMatrix3(normalsFromView),
    plane[3],
  ]);
}
