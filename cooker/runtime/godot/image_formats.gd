@tool
extends RefCounted
## Godot's names for the package's texture formats, and their sizes.

const Format := preload("format.gd")
const Encoding := Format.Encoding

const FORMATS: Dictionary[int, Image.Format] = {
	Encoding.R8: Image.FORMAT_R8,
	Encoding.RG8: Image.FORMAT_RG8,
	Encoding.RGBA8: Image.FORMAT_RGBA8,
	Encoding.BC1: Image.FORMAT_DXT1,
	Encoding.BC5: Image.FORMAT_RGTC_RG,
	Encoding.BC7: Image.FORMAT_BPTC_RGBA,
	Encoding.ETC1: Image.FORMAT_ETC2_RGB8,  # which takes ETC1's blocks, and also has an sRGB form
	Encoding.ETC2_RGB: Image.FORMAT_ETC2_RGB8,
	Encoding.ETC2_RGBA: Image.FORMAT_ETC2_RGBA8,
	Encoding.ASTC_4X4: Image.FORMAT_ASTC_4x4,
	Encoding.ASTC_8X8: Image.FORMAT_ASTC_8x8,
}
## What `RenderingServer.has_os_feature` calls each family of compressed formats.
const FEATURES := {
	"s3tc": [Encoding.BC1],
	"rgtc": [Encoding.BC5],
	"bptc": [Encoding.BC7],
	"etc2": [Encoding.ETC1, Encoding.ETC2_RGB, Encoding.ETC2_RGBA],
	"astc": [Encoding.ASTC_4X4, Encoding.ASTC_8X8],
}


## The formats that this GPU cannot take. With no display there are none, since nothing is uploaded.
static func lacking() -> PackedInt32Array:
	var formats := PackedInt32Array()
	for feature: String in FEATURES:
		if DisplayServer.get_name() != "headless" and not RenderingServer.has_os_feature(feature):
			formats.append_array(FEATURES[feature])
	return formats


## Of a mip chain from this size down to 1×1.
static func chain_bytes(format: int, width: int, height: int) -> int:
	var block_side: float = Format.BLOCKS[format][0]
	var bytes: int = ceili(width / block_side) * ceili(height / block_side) * Format.BLOCKS[format][1]
	if width > 1 or height > 1:
		bytes += chain_bytes(format, maxi(1, width >> 1), maxi(1, height >> 1))
	return bytes
