"""GPU block compression, by format name."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cooker.terrain.arrays import Bytes

PLAIN = "rgba8"


@dataclass(frozen=True)
class _Codec:
    block_side: int
    encoder: str  # etcpak's function, or "" for ASTC
    decoder: str  # texture2ddecoder's
    with_alpha: str  # the format of the same family that holds four unrelated channels
    for_atlas: str  # the one whose blocks never straddle cells of a power of two


_CODECS = {
    "bc1": _Codec(4, "compress_bc1", "decode_bc1", "bc7", "bc1"),
    "bc5": _Codec(4, "compress_bc5", "decode_bc5", "bc7", "bc5"),
    "bc7": _Codec(4, "compress_bc7", "decode_bc7", "bc7", "bc7"),
    "etc1": _Codec(4, "compress_etc1_rgb", "decode_etc1", PLAIN, "etc1"),
    "etc2_rgb": _Codec(4, "compress_etc2_rgb", "decode_etc2", "etc2_rgba", "etc2_rgb"),
    "etc2_rgba": _Codec(4, "compress_etc2_rgba", "decode_etc2a8", "etc2_rgba", "etc2_rgba"),
    "astc_4x4": _Codec(4, "", "decode_astc", "astc_4x4", "astc_4x4"),
    "astc_6x6": _Codec(6, "", "decode_astc", "astc_4x4", "astc_4x4"),
    "astc_8x8": _Codec(8, "", "decode_astc", "astc_4x4", "astc_4x4"),
}


def with_alpha(name: str) -> str:
    return _CODECS[name].with_alpha if name in _CODECS else name


def for_atlas(name: str) -> str:
    return _CODECS[name].for_atlas if name in _CODECS else name


def for_normals(name: str) -> str:
    return "bc5" if name.startswith("bc") else "rg8"


def is_compressed(name: str) -> bool:
    return name in _CODECS


def encode_blocks(images: Bytes, name: str, *, srgb: bool, quick: bool = False) -> Bytes:
    """RGBA images [count, h, w, 4] as compressed bytes [count, length].

    Blocks are independent, so the whole batch goes through the encoder as one tall image.
    `quick` picks ASTC's fastest search, for maps as large as the terrain.
    """
    codec = _CODECS[name]
    count, height, width, _ = images.shape
    spare = [(0, 0), (0, -height % codec.block_side), (0, -width % codec.block_side), (0, 0)]
    padded = np.pad(images, spare, mode="edge")
    encode = (
        _etcpak(codec.encoder)
        if codec.encoder
        else _astc(codec.block_side, srgb, quick, threading.get_ident())
    )
    # `tobytes` makes the copy that etcpak's ETC calls need: they swap red and blue in their input.
    data = encode(padded.tobytes(), padded.shape[2], count * padded.shape[1])
    return np.frombuffer(data, np.uint8).reshape(count, -1)


def _etcpak(function: str) -> Callable[[bytes, int, int], bytes]:
    import etcpak

    encode: Callable[[bytes, int, int], bytes] = getattr(etcpak, function)
    return encode


@lru_cache(maxsize=16)
def _astc(side: int, srgb: bool, quick: bool, thread: int) -> Callable[[bytes, int, int], bytes]:
    """A context takes milliseconds to make, and serves one thread at a time."""
    import astc_encoder as astc

    profile = astc.ASTCProfile.LDR_SRGB if srgb else astc.ASTCProfile.LDR
    quality = astc.ASTCQualityPreset.FASTEST if quick else astc.ASTCQualityPreset.MEDIUM
    config = astc.ASTCConfig(profile, side, side, 1, quality)
    # Presets and block sizes differ in this, and the encoder keeps the first value that a process uses.
    # Left alone, a texture's bytes would depend on which job happened to run first.
    config.tune_mse_overshoot = 3.0
    context = astc.ASTCContext(config)

    def encode(data: bytes, width: int, height: int) -> bytes:
        return bytes(
            context.compress(astc.ASTCImage(astc.ASTCType.U8, width, height, 1, data), astc.ASTCSwizzle())
        )

    return encode


def decode_texture(data: bytes, name: str, width: int, height: int) -> Bytes:
    """Any texture format as uint8 [h, w, channels]: RGBA for the compressed ones, else as stored."""
    if name not in _CODECS:
        return np.frombuffer(data, np.uint8).reshape(height, width, -1)
    import texture2ddecoder

    codec = _CODECS[name]
    block = () if codec.encoder else (codec.block_side, codec.block_side)
    bgra = getattr(texture2ddecoder, codec.decoder)(data, width, height, *block)
    return np.frombuffer(bgra, np.uint8).reshape(height, width, 4)[..., [2, 1, 0, 3]]
