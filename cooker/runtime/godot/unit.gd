@tool
extends RefCounted
## A component or a group, with its chains and their reaches: see "Streaming" in the cooker's docs/format.md.

const Chain := preload("chain.gd")
const Format := preload("format.gd")
const Ring := preload("ring.gd")
const Terrain := preload("terrain.gd")
const Kind := Format.Kind

## Heights and collision are held this far around the camera, at any altitude.
const NEARBY_CELLS := 32
const SHARP_FACTOR := 0.2165

var number: int
var ring: Ring
var box: Rect2i
var heights: Chain
## Its own if it has holes, and otherwise its ring's.
var indices: Chain
## Normals, light and far colour, by kind.
var maps: Dictionary[int, Chain] = {}
var weights: Array[Chain] = []
## All that are its own.
var chains: Array[Chain] = []
## The layer in each slot of its weights, and a bit for each layer that shows.
var slots := PackedByteArray()
var layer_mask := 0
## The squared distances at which its chains were last weighed.
var weighed_square := -1.0
var weighed_level_square := -1.0
var _terrain: Terrain


func _init(terrain: Terrain, own_ring: Ring, unit_number: int, shared_indices: Chain) -> void:
	_terrain = terrain
	ring = own_ring
	number = unit_number
	box = ring.box(number)
	heights = _add(terrain.heights_kind(ring))
	if ring.number == 0:
		heights.level_reach_square = (NEARBY_CELLS * terrain.cell_metres()) ** 2
	indices = shared_indices
	if not terrain.file.chain(Kind.INDICES, number).is_empty():
		indices = _add(Kind.INDICES)
	for kind: int in [Kind.NORMALS, Kind.LIGHT, Kind.FAR_COLOR]:
		if terrain.texels(ring, kind) > 0:
			maps[kind] = _add(kind)
	if ring.number == 0 and not terrain.layers.is_empty():
		var row := terrain.components.row(number)
		slots = PackedByteArray(row.slots)
		layer_mask = row.layer_mask
		terrain.file.expect(row.weight_textures <= 4, "component %d has too many weight textures" % number)
		for index in mini(row.weight_textures, 4):
			weights.append(_add(Kind.WEIGHTS, index))


func _add(kind: int, index: int = 0) -> Chain:
	var chain := Chain.new(kind, number, index, ring.number)
	var end := ring.end
	if kind == Kind.WEIGHTS and _terrain.far_distance > 0:
		end = minf(end, _terrain.far_distance)
	var finest: int = _terrain.device[Format.BIAS_FIELDS[kind]]
	for record in _terrain.file.chain(kind, number, index):
		if record.next_level > finest:
			var reach := minf(_takeover(kind, record.next_level), end)
			chain.levels.append(record.first_level)
			chain.reach_squares.append(reach * reach if reach > ring.start else 0.0)
	if chain.levels.is_empty():
		_terrain.file.expect(false, "unit %d has no %s" % [number, Kind.find_key(kind).to_lower()])
	chain.look_at_parts(_terrain)
	chains.append(chain)
	return chain


## The distance from which nothing finer than a level is needed.
func _takeover(kind: int, level: int) -> float:
	if Format.TEXEL_FIELDS.has(kind):
		var texels := _terrain.texels(ring, kind) >> mini(level, 16)
		return INF if texels < 2 else _sharp(texels - 1)
	if level > _terrain.last_lod:
		return INF
	var holds_normals := kind == Kind.HEIGHT_TEXTURE and ring.normal_texels == 0
	return maxf(_terrain.morph_ends[level - 1], _sharp(_terrain.quads[level]) if holds_normals else 0.0)


func _sharp(steps: int) -> float:
	var pixels: int = _terrain.device.screen_height
	var section := maxf(_terrain.section_size[0], _terrain.section_size[1])
	return section / steps * pixels * SHARP_FACTOR if pixels > 0 else INF
