@tool
extends RefCounted
## Each section's LOD and unit, by "Drawing", "When chunks are late" and "When parts are missing" in the cooker's
## docs/format.md. It does not cull: Godot does that for each camera and each shadow, a unit at a time.
##
## Sections of one LOD and one ring form a band around the camera, so the work is done a row of a band at a time.

const Distances := preload("distances.gd")
const Draw := preload("draw.gd")
const Holdings := preload("holdings.gd")
const Ring := preload("ring.gd")
const Terrain := preload("terrain.gd")
const NONE := Terrain.NONE

## So that no rounding lets a section reach a LOD that is late.
const SHORT_OF := 0.999
## The step to the neighbour on each side of a section, clockwise as seen from above.
const SIDES: Array[Vector2i] = [Vector2i(0, -1), Vector2i(1, 0), Vector2i(0, 1), Vector2i(-1, 0)]

var distances: Distances
## Of every LOD, shortened where chunks are late.
var morph_starts: PackedFloat64Array
var morph_ends: PackedFloat64Array
## Frames with equal outlines and equal holdings have equal draws.
var outline := []
var _terrain: Terrain
var _holdings: Holdings
## The squared distance at which each band starts, and the sections that lie nearer than that.
var _band_starts := PackedFloat64Array([0.0])
var _spans: Array[PackedInt32Array] = []
var _draws: Dictionary[int, Draw] = {}
## By component.
var _floors: Dictionary[int, int] = {}
## The LOD of each section that is coarser than its distance asks.
var _coarsened: Dictionary[Vector2i, int] = {}


func _init(terrain: Terrain, holdings: Holdings, x: float, z: float, altitude: float) -> void:
	_terrain = terrain
	_holdings = holdings
	distances = Distances.new(terrain, x, z, altitude)
	morph_starts = terrain.morph_starts.duplicate()
	morph_ends = terrain.morph_ends.duplicate()
	if holdings.is_late():
		_shorten_lods()
	var limits := morph_ends.slice(terrain.first_lod, terrain.last_lod)
	for ring in terrain.rings:
		limits.append(ring.start)
	limits.sort()
	for limit in limits:
		if limit > 0 and limit * limit > _band_starts[-1]:
			_band_starts.append(limit * limit)
	for start in _band_starts:
		_spans.append(distances.spans_under(start))
	outline = [_band_starts, _spans]
	if terrain.far_distance > 0:
		outline.append(distances.spans_under(terrain.far_distance * terrain.far_distance))
	if holdings.has_gaps:  # floors follow the distances to whole units
		outline.append([x, z, altitude])


## The units that have sections to draw.
func draws() -> Array[Draw]:
	var lods := Array(_band_starts).map(_lod_at)
	var rings := Array(_band_starts).map(_ring_at)
	var last := _band_starts.size() - 1
	for z in _terrain.ground.size.y:
		# From left to right, so that runs which follow each other become one.
		var x := 0
		for step in range(-last, last + 1):
			var band := absi(step)
			var end := _terrain.ground.size.x
			if step < 0:
				end = _spans[band][2 * z]
			elif band < last:
				end = _spans[band + 1][2 * z + 1]
			if end > x:
				_add_row(x, end, z, lods[band], rings[band])
				x = end
	_add_skirts()
	return _draws.values().filter(func(draw: Draw) -> bool: return not draw.runs.is_empty())


func _lod_at(square: float) -> int:
	var lod := _terrain.first_lod
	while lod < _terrain.last_lod and (morph_ends[lod] <= 0 or square >= morph_ends[lod] * morph_ends[lod]):
		lod += 1
	return lod


func _ring_at(square: float) -> Ring:
	for ring in _terrain.rings:
		if square < ring.end * ring.end:
			return ring
	return _terrain.rings[-1]


func _draw_of(ring: Ring, number: int) -> Draw:
	var draw: Draw = _draws.get(number)
	if draw == null:
		draw = Draw.new(ring, number)
		var far := _terrain.far_distance
		draw.is_far = far > 0 and (ring.number > 0 or distances.square(ring.box(number)) >= far * far)
		draw.ready_lod = _holdings.ready_lod(number, draw.is_far)
		_draws[number] = draw
	return draw


## Gives the sections from x to `end` to their own units, or where those are not ready, a component's worth at a time
## to the units that stand in.
func _add_row(x: int, end: int, z: int, lod: int, ring: Ring) -> void:
	while x < end:
		var draw := _draw_of(ring, ring.unit_at(x, z))
		var count := mini(end - x, ring.sections - x % ring.sections)
		if draw.ready_lod <= lod:
			draw.add(x, z, count, lod)
		else:
			var sections := _terrain.rings[0].sections
			count = mini(count, sections - x % sections)
			var floored := maxi(lod, _floor(x, z))
			draw = _stand_in(ring, x, z, floored)
			if draw:
				draw.add(x, z, count, floored)
			for step in count if floored > lod else 0:
				_coarsened[Vector2i(x + step, z)] = floored
		x += count


## A section's own unit if that is ready, or else the nearest outer one that is, or else inner; or null.
func _stand_in(own: Ring, x: int, z: int, lod: int) -> Draw:
	var rings := _terrain.rings
	for step in rings.size():
		var ring := rings[own.number + step if own.number + step < rings.size() else rings.size() - 1 - step]
		var draw := _draw_of(ring, ring.unit_at(x, z))
		if draw.ready_lod <= lod:
			return draw
	return null


## The finest LOD that a section can come to have. A component's sections share it.
func _floor(x: int, z: int) -> int:
	if not _holdings.has_gaps:
		return 0
	var component := _terrain.rings[0].unit_at(x, z)
	if not _floors.has(component):
		var finest := _terrain.last_lod
		for ring in _terrain.rings:
			var number := ring.unit_at(x, z)
			if distances.square(ring.box(number)) < ring.end * ring.end:
				finest = mini(finest, _holdings.best_lod(number, _draw_of(ring, number).is_far))
		_floors[component] = finest
	return _floors[component]


func _add_skirts() -> void:
	for coarse in _coarsened:
		var coarse_lod := _coarsened[coarse]
		for side in SIDES.size() if _terrain.index_count(coarse.x, coarse.y, coarse_lod) > 0 else 0:
			var fine := coarse - SIDES[side]
			if _coarsened.get(fine, 0) >= coarse_lod or not _terrain.ground.has_point(fine):
				continue
			var square := distances.square(Rect2i(fine, Vector2i.ONE))
			var lod: int = _coarsened.get(fine, _lod_at(square))
			if lod < coarse_lod and _terrain.index_count(fine.x, fine.y, lod) > 0:
				var draw := _stand_in(_ring_at(square), fine.x, fine.y, lod)
				if draw:
					draw.skirts.append_array([draw.place_of(fine.x, fine.y), side, lod, coarse_lod])


func _shorten_lods() -> void:
	# For each LOD, the least squared distance to ground that is ready at that LOD, and late at finer ones.
	var squares := morph_ends.duplicate()
	squares.fill(INF)
	var outermost := _terrain.rings[-1]
	var reach := morph_ends[maxi(_terrain.last_lod - 1, 0)]
	for number in outermost.units_in(_terrain.sections_near(distances.x, distances.z, reach)):
		_note_late_ground(outermost, number, NONE, squares)
	var across := _terrain.x_edges[1] - _terrain.x_edges[0]
	var down := _terrain.z_edges[1] - _terrain.z_edges[0]
	var diagonal := sqrt(across * across + down * down)
	var nearest := INF
	for lod in range(_terrain.last_lod - 1, _terrain.first_lod - 1, -1):
		nearest = minf(nearest, sqrt(squares[lod + 1]))
		if nearest < morph_ends[lod]:
			morph_ends[lod] = SHORT_OF * nearest
		if morph_starts[lod + 1] < _terrain.morph_starts[lod + 1]:
			morph_ends[lod] = minf(morph_ends[lod], morph_starts[lod + 1] - diagonal)
		if morph_ends[lod] < _terrain.morph_ends[lod]:
			morph_starts[lod] = minf(morph_starts[lod], morph_ends[lod] - diagonal)


func _note_late_ground(ring: Ring, number: int, outer_lod: int, squares: PackedFloat64Array) -> void:
	var box := ring.box(number)
	var finest := mini(outer_lod, _draw_of(ring, number).ready_lod)
	var square := distances.square(box)
	if square < ring.start * ring.start:
		var inner := _terrain.rings[ring.number - 1]
		for part in inner.units_in(box.intersection(_terrain.ground)):
			_note_late_ground(inner, part, finest, squares)
	elif finest <= _terrain.last_lod and finest > _floor(box.position.x, box.position.y):
		squares[finest] = minf(squares[finest], square)
