@tool
extends RefCounted
## One entry of a package's directory: what a chunk holds, and where it lies.

const Format := preload("format.gd")
const At := Format.RecordAt

var kind: int
var format: int
var filter: int
var unit: int
var index: int
var first_level: int
## The first level that is coarser than all of the chunk's.
var next_level: int
var width: int
var height: int
var crc: int
var offset: int
var stored_bytes: int
var decoded_bytes: int


func _init(directory: PackedByteArray, place: int) -> void:
	var start := place * Format.RECORD_BYTES
	kind = directory[start + At.KIND]
	format = directory[start + At.FORMAT]
	filter = directory[start + At.FILTER]
	unit = directory.decode_u32(start + At.COMPONENT)
	index = directory.decode_u16(start + At.INDEX)
	first_level = directory[start + At.FIRST_LOD]
	next_level = first_level + directory[start + At.LOD_COUNT]
	width = directory.decode_u32(start + At.WIDTH)
	height = directory.decode_u32(start + At.HEIGHT)
	crc = directory.decode_u32(start + At.CRC)
	offset = directory.decode_u64(start + At.OFFSET)
	stored_bytes = directory.decode_u32(start + At.STORED_BYTES)
	decoded_bytes = directory.decode_u32(start + At.DECODED_BYTES)


## For messages, such as "the normals chunk of unit 12".
func describe() -> String:
	var owner := "" if unit == Format.WHOLE_TERRAIN else " of unit %d" % unit
	return "the %s chunk%s" % [str(Format.Kind.find_key(kind)).to_lower(), owner]
