// The `gpu` of ../resources.js, for a WebGLRenderer. Textures are three.js's own. Buffers are made in WebGL, since
// three.js deletes a buffer only along with a geometry, and these are shared among many.

import * as THREE from "three";
import { Format } from "../format.js";
import { joinedBytes } from "../resources.js";

const PLAIN_FORMATS = {
  [Format.r8]: THREE.RedFormat,
  [Format.rg8]: THREE.RGFormat,
  [Format.rgba8]: THREE.RGBAFormat,
};
const BLOCK_FORMATS = {
  [Format.bc1]: THREE.RGB_S3TC_DXT1_Format,
  [Format.bc5]: THREE.RED_GREEN_RGTC2_Format,
  [Format.bc7]: THREE.RGBA_BPTC_Format,
  [Format.etc1]: THREE.RGB_ETC1_Format,
  [Format.etc2_rgb]: THREE.RGB_ETC2_Format,
  [Format.etc2_rgba]: THREE.RGBA_ETC2_EAC_Format,
  [Format.astc_4x4]: THREE.RGBA_ASTC_4x4_Format,
  [Format.astc_6x6]: THREE.RGBA_ASTC_6x6_Format,
  [Format.astc_8x8]: THREE.RGBA_ASTC_8x8_Format,
};

export class Gpu {
  decodesSrgb = true;
  atlasMips = true;

  constructor(renderer, anisotropy) {
    Object.assign(this, { renderer, anisotropy, gl: renderer.getContext() });
    this.largestTexture = renderer.capabilities.maxTextureSize;
  }

  /** As {object, bytes}. */
  buffer(use, bytes) {
    const { gl } = this;
    const target = use === "vertices" ? gl.ARRAY_BUFFER : gl.ELEMENT_ARRAY_BUFFER;
    // Binding indices would alter the vertex array that three.js has left bound.
    const vertexArray = gl.getParameter(gl.VERTEX_ARRAY_BINDING);
    const object = gl.createBuffer();
    gl.bindVertexArray(null);
    gl.bindBuffer(target, object);
    gl.bufferData(target, bytes, use === "joined indices" ? gl.DYNAMIC_DRAW : gl.STATIC_DRAW);
    gl.bindBuffer(target, null);
    gl.bindVertexArray(vertexArray);
    return { object, bytes: bytes.length };
  }

  /** A buffer as a geometry takes it. Each item is `itemSize` unsigned integers of `elementBytes`. */
  attribute({ object, bytes }, itemSize, elementBytes) {
    const { gl } = this;
    const type = { 1: gl.UNSIGNED_BYTE, 2: gl.UNSIGNED_SHORT, 4: gl.UNSIGNED_INT }[elementBytes];
    return new THREE.GLBufferAttribute(object, type, itemSize, elementBytes, bytes / itemSize / elementBytes);
  }

  texture(levels, sampler) {
    const [{ format, width, height, data }] = levels;
    const texture =
      format in BLOCK_FORMATS
        ? new THREE.CompressedTexture(levels, width, height, BLOCK_FORMATS[format])
        : Object.assign(new THREE.DataTexture(data, width, height, PLAIN_FORMATS[format]), {
            mipmaps: levels,
          });
    return this.#upload(texture, sampler);
  }

  array(slices, sampler) {
    const [[{ format, width, height }]] = slices;
    const mipmaps = slices[0].map((level, mip) => {
      const bytes = joinedBytes(slices.map((levels) => levels[mip].data));
      return { ...level, data: format === Format.rg8 ? asRgba(bytes) : bytes };
    });
    // This is three.js's only array that takes mips. Without blocks, it must be RGBA.
    const own = BLOCK_FORMATS[format] ?? THREE.RGBAFormat;
    return this.#upload(
      new THREE.CompressedArrayTexture(mipmaps, width, height, slices.length, own),
      sampler,
    );
  }

  deleteBuffer({ object }) {
    this.gl.deleteBuffer(object);
  }

  deleteTexture(texture) {
    texture.dispose();
  }

  /** At once, as each arrives. Left to three.js, all behind the camera would be uploaded when that turns. */
  #upload(texture, { srgb, repeats, nearest, anisotropic }) {
    texture.colorSpace = srgb ? THREE.SRGBColorSpace : THREE.NoColorSpace;
    texture.wrapS = texture.wrapT = repeats ? THREE.RepeatWrapping : THREE.ClampToEdgeWrapping;
    texture.magFilter = nearest ? THREE.NearestFilter : THREE.LinearFilter;
    texture.minFilter = texture.mipmaps.length > 1 ? THREE.LinearMipmapLinearFilter : texture.magFilter;
    texture.anisotropy = anisotropic ? this.anisotropy : 1;
    texture.needsUpdate = true;
    this.renderer.initTexture(texture);
    // three.js would keep the bytes in case the context is lost, but all textures are then made anew.
    texture.mipmaps = [];
    texture.image.data = null;
    return { object: texture };
  }
}

function asRgba(pairs) {
  const texels = new Uint8Array(2 * pairs.length);
  for (let n = 0; n < pairs.length; n += 2) {
    texels[2 * n] = pairs[n];
    texels[2 * n + 1] = pairs[n + 1];
  }
  return texels;
}
