@tool
extends RefCounted
## The units around the camera: what each should hold, and at which LOD it can be drawn from what it does hold.

const Chain := preload("chain.gd")
const Format := preload("format.gd")
const Ring := preload("ring.gd")
const Terrain := preload("terrain.gd")
const Unit := preload("unit.gd")
const Kind := Format.Kind
const NONE := Terrain.NONE

## A unit is weighed again when its squared distance has changed by this share. Chunks are fetched ten times as far ahead.
const DRIFT := 0.02

var units: Dictionary[int, Unit] = {}
## Null where the terrain has none.
var layer_colors: Chain
var layer_surfaces: Chain
## The chains that do not hold their target level, as keys.
var unsettled: Dictionary[Chain, bool] = {}
## Whether some chunks cannot be had, since their parts are missing or they are damaged.
var has_gaps := false
var _terrain: Terrain
## By ring.
var _shared_indices: Array[Chain] = []
var _layer_chains: Array[Chain] = []


func _init(terrain: Terrain) -> void:
	_terrain = terrain
	for ring in terrain.rings:
		_shared_indices.append(_shared(Kind.INDICES, ring.number, ring.first_lod))
	if not terrain.layers.is_empty():
		layer_colors = _layer_array(terrain.color_kind(), range(terrain.layers.size()))
	if not terrain.surface_layers().is_empty():
		layer_surfaces = _layer_array(terrain.surface_kind(), terrain.surface_layers())
	look_at_parts()


## Call it when a part has come or gone, or a chain has broken.
func look_at_parts() -> void:
	has_gaps = _terrain.file.missing.has(1) or not _terrain.file.problem().is_empty()
	for chain in _shared_indices + _layer_chains:
		chain.look_at_parts(_terrain)
		_weigh(chain, 0.0, 0.0)
	for unit: Unit in units.values():
		unit.weighed_square = -1.0
		for chain in unit.chains:
			chain.look_at_parts(_terrain)


func move_camera(x: float, z: float, altitude: float) -> void:
	var before := units
	units = {}
	var nearby := Unit.NEARBY_CELLS * _terrain.cell_metres()
	for ring in _terrain.rings:
		var reach := maxf(ring.end, nearby) * sqrt(Chain.KEPT)
		for number in ring.units_in(_terrain.sections_near(x, z, reach)):
			var unit: Unit = before.get(number)
			if unit == null:
				unit = Unit.new(_terrain, ring, number, _shared_indices[ring.number])
			before.erase(number)
			units[number] = unit
			var level := _terrain.level_square(x, z, unit.box)
			var square := level + altitude * altitude
			if absf(square - unit.weighed_square) > DRIFT * square or absf(level - unit.weighed_level_square) > DRIFT * level:
				unit.weighed_square = square
				unit.weighed_level_square = level
				for chain in unit.chains:
					_weigh(chain, square, level)
	for unit: Unit in before.values():
		for chain in unit.chains:
			_weigh(chain, INF, INF)


## Whether any chain has less than it should.
func is_late() -> bool:
	for chain in unsettled:
		if chain.held > chain.fetched:
			return true
	return false


func hold(chain: Chain, level: int, content: Variant) -> void:
	chain.held = level
	chain.content = content
	_file(chain)


## The finest LOD at which a unit can be drawn now, or NONE.
func ready_lod(number: int, is_far: bool) -> int:
	var unit: Unit = units.get(number)
	if unit == null:
		return NONE
	for chain in _textures(unit, is_far):
		if chain.usable() == NONE:
			return NONE
	return maxi(unit.heights.usable(), unit.indices.usable())


## The same, if it held every chunk that can be had.
func best_lod(number: int, is_far: bool) -> int:
	var unit: Unit = units.get(number)
	if unit == null:
		return NONE
	for chain in _textures(unit, is_far):
		if chain.best == NONE:
			return NONE
	return maxi(unit.heights.best, unit.indices.best)


func _textures(unit: Unit, is_far: bool) -> Array[Chain]:
	var chains: Array[Chain] = unit.maps.values()
	return chains if is_far else chains + unit.weights + _layer_chains


func _shared(kind: int, index: int, level: int) -> Chain:
	var chain := Chain.new(kind, Format.WHOLE_TERRAIN, index, index)
	chain.levels.append(level)
	chain.reach_squares.append(INF)
	return chain


func _layer_array(kind: int, layers: PackedInt32Array) -> Chain:
	var chain := _shared(kind, 0, 0)
	chain.layers = layers
	_layer_chains.append(chain)
	return chain


func _weigh(chain: Chain, square: float, level_square: float) -> void:
	if square == INF:
		chain.fetched = NONE
		chain.kept = NONE
	else:
		chain.weigh(square, level_square)
	_file(chain)


func _file(chain: Chain) -> void:
	if chain.target() == chain.held:
		unsettled.erase(chain)
	else:
		unsettled[chain] = true
