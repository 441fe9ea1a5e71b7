"""The web runtime's block decoders against other decoders, on random blocks, which reach every mode."""

import base64

import astc_encoder as astc
import numpy as np
import pytest

from cooker.package.format import BLOCKS, Format, format_name
from cooker.surface.blocks import decode_texture

pytestmark = pytest.mark.tools
DECODE = """
  const { decodeBlocks } = await import("./blocks/decode.js");
  const decoded = images.map(([record, data]) => decodeBlocks(record, Buffer.from(data, "base64")));
  return decoded.map((image) => Buffer.from(image).toString("base64"));"""
ENCODE = """
  const { encodeBlocks } = await import("./blocks/encode.js");
  const own = (data) => new Uint8Array(Buffer.from(data, "base64"));
  const encoded = images.map((data) => encodeBlocks(record, own(data), format));
  return encoded.map((blocks) => Buffer.from(blocks).toString("base64"));"""
WIDTH, HEIGHT = 598, 599  # no multiple of any block's side


def random_blocks(pixel_format, rng):
    block = BLOCKS[pixel_format]
    blocks = rng.integers(0, 256, block.image_bytes(WIDTH, HEIGHT), np.uint8).reshape(-1, block.size_bytes)
    if pixel_format == Format.BC7:
        modes = rng.integers(0, 8, len(blocks)).astype(np.uint8)
        blocks[:, 0] = (blocks[:, 0] | 1) << modes
    elif pixel_format == Format.ETC1:  # whose differences may not overflow
        blocks[:, :3] = np.clip(blocks[:, :3], 32, 223)
    elif pixel_format >= Format.ASTC_4X4:
        blocks[(blocks[:, 0] == 0xFC) & (blocks[:, 1] & 1 == 1), 1:8] = [0xFD, *[0xFF] * 6]  # one colour
    return blocks.tobytes()


def reference(pixel_format, data):
    if pixel_format < Format.ASTC_4X4:
        return decode_texture(data, format_name(pixel_format), WIDTH, HEIGHT)
    side = BLOCKS[pixel_format].side  # Arm's decoder knows which blocks are illegal
    config = astc.ASTCConfig(astc.ASTCProfile.LDR, side, side, flags=astc.ASTCConfigFlags.DECOMPRESS_ONLY)
    image = astc.ASTCContext(config).decompress(
        data, astc.ASTCImage(astc.ASTCType.U8, WIDTH, HEIGHT), astc.ASTCSwizzle()
    )
    return np.frombuffer(image.data, np.uint8).reshape(HEIGHT, WIDTH, 4)


def test_every_block_format_decodes_as_others_decode_it(node):
    rng = np.random.default_rng(0)
    blocks = {one: random_blocks(one, rng) for one in BLOCKS if BLOCKS[one].side > 1}
    size = {"width": WIDTH, "height": HEIGHT, "lod_count": 1}
    images = [[{"format": one, **size}, base64.b64encode(data).decode()] for one, data in blocks.items()]
    for (pixel_format, data), text in zip(blocks.items(), node(DECODE, images=images), strict=True):
        found = np.frombuffer(base64.b64decode(text), np.uint8).reshape(HEIGHT, WIDTH, 4).astype(np.int16)
        expected = reference(pixel_format, data).astype(np.int16)
        if pixel_format >= Format.ASTC_4X4:
            for image in (found, expected):  # an illegal block is magenta, or with Arm's decoder white
                image[(image == (255, 0, 255, 255)).all(axis=2)] = 255
            assert (expected < 255).any(axis=2).mean() > 0.02
        rounding = int(pixel_format in (Format.BC1, Format.BC5))  # which their specification leaves open
        assert np.abs(found - expected).max() <= rounding, pixel_format.name


@pytest.mark.parametrize(("name", "limits"), [("bc1", (2, 7, 4)), ("bc7", (1, 3, 1))])
def test_encoding_keeps_flat_colours_slopes_and_edges_in_every_mip(node, name, limits):
    rng, (down, across), pixel_format = np.random.default_rng(0), np.indices((32, 64)), Format[name.upper()]
    flat = rng.integers(0, 256, (8, 16, 4)).repeat(4, axis=0).repeat(4, axis=1)
    slope = np.dstack([3 * across + down, 250 - 3 * across - down, 60 + across, 255 - 5 * down])
    colors = np.array([[250, 10, 90], [5, 200, 90]])[rng.integers(0, 2, (32, 64))]
    edges = np.dstack([colors, rng.choice([20, 240], (32, 64))])
    if name == "bc1":
        flat[..., 3] = slope[..., 3] = edges[..., 3] = 255
    # Each mip is a corner of the image, so that one limit suits all.
    chains = [[one[: max(1, 32 >> mip), : 64 >> mip] for mip in range(7)] for one in (flat, slope, edges)]
    images = [base64.b64encode(b"".join(np.uint8(mip).tobytes() for mip in one)).decode() for one in chains]
    record = {"width": 64, "height": 32, "lod_count": 7}
    texts = node(ENCODE, images=images, record=record, format=pixel_format)
    for chain, text, limit in zip(chains, texts, limits, strict=True):
        data = base64.b64decode(text)
        for mip in chain:
            height, width, _ = mip.shape
            size = BLOCKS[pixel_format].image_bytes(width, height)
            assert np.abs(decode_texture(data[:size], name, width, height) - mip).max() <= limit
            data = data[size:]
        assert data == b""
