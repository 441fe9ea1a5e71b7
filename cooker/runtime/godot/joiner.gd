@tool
extends RefCounted
## Joins the index ranges and skirts of a draw into the one list that its mesh takes.

@warning_ignore_start("integer_division")

const Draw := preload("draw.gd")
const Format := preload("format.gd")
const Terrain := preload("terrain.gd")
const Unit := preload("unit.gd")

var _terrain: Terrain
var _index_bytes: int


func _init(terrain: Terrain) -> void:
	_terrain = terrain
	_index_bytes = terrain.record.index_bytes


## Draws with equal keys have equal indices, and share a mesh.
static func key(unit: Unit, draw: Draw) -> PackedInt32Array:
	var owner := -1 - unit.ring.number if unit.indices.unit == Format.WHOLE_TERRAIN else unit.number
	return PackedInt32Array([owner, draw.runs.size()]) + draw.runs + draw.skirts


## The list is turned back to front, since Godot's front faces are clockwise.
func join(unit: Unit, draw: Draw) -> PackedByteArray:
	var joined := PackedByteArray()
	var own_starts: Dictionary[int, PackedInt64Array] = {}
	for run in range(0, draw.runs.size(), 3):
		var lod := draw.runs[run]
		var stored: PackedByteArray = unit.indices.content[lod]
		var first := draw.runs[run + 1]
		var end := draw.runs[run + 2]
		if unit.indices.unit == Format.WHOLE_TERRAIN:
			var section_bytes := 6 * _terrain.quads[lod] ** 2 * _index_bytes
			joined.append_array(stored.slice(first * section_bytes, end * section_bytes))
			continue
		if not own_starts.has(lod):
			own_starts[lod] = _own_starts(unit, lod)
		if _terrain.file.expect(own_starts[lod][-1] == stored.size(), "the sections of a unit disagree with its indices"):
			joined.append_array(stored.slice(own_starts[lod][first], own_starts[lod][end]))
	for skirt in range(0, draw.skirts.size(), 4):
		joined.append_array(_skirt(unit, draw.skirts.slice(skirt, skirt + 4)))
	joined.reverse()
	if _index_bytes == 2:
		joined.bswap16()
	else:
		joined.bswap32()
	return joined


## The byte at which each section starts in a unit's own indices, and the one at which the last ends.
func _own_starts(unit: Unit, lod: int) -> PackedInt64Array:
	var starts := PackedInt64Array([0])
	for z in range(unit.box.position.y, unit.box.end.y):
		for x in range(unit.box.position.x, unit.box.position.x + unit.ring.sections):
			var count := _terrain.index_count(x, z, lod) if x < unit.box.end.x else 0
			starts.append(starts[-1] + count / 3 * 3 * _index_bytes)
	return starts


func _skirt(unit: Unit, skirt: PackedInt32Array) -> PackedByteArray:
	var fine := _border(unit, skirt[0], skirt[1], skirt[2])
	var coarse := _border(unit, skirt[0], skirt[1], skirt[3])
	var indices := PackedInt32Array()
	var a := 0
	var b := 0
	for _triangle in fine.size() + coarse.size() - 2:
		if (2 * a + 1) * (coarse.size() - 1) <= (2 * b + 1) * (fine.size() - 1):
			indices.append_array([fine[a], fine[a + 1], coarse[b]])
			a += 1
		else:
			indices.append_array([fine[a], coarse[b + 1], coarse[b]])
			b += 1
	if _index_bytes == 4:
		return indices.to_byte_array()
	var bytes := PackedByteArray()
	bytes.resize(2 * indices.size())
	for place in indices.size():
		bytes.encode_u16(2 * place, indices[place])
	return bytes


## The vertices along one side of a section, clockwise.
func _border(unit: Unit, place: int, side: int, lod: int) -> PackedInt32Array:
	var quads := _terrain.quads[lod]
	var width := _terrain.side(unit.ring, lod)
	var sections := unit.ring.sections
	var corner := unit.ring.first_vertices[lod] + (place / sections * width + place % sections) * (quads + 1)
	var start: int = [0, quads, quads * width + quads, quads * width][side]
	var step: int = [1, width, -1, -width][side]
	return PackedInt32Array(range(corner + start, corner + start + (quads + 1) * step, step))
