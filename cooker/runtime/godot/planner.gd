@tool
extends RefCounted
## Plans a frame on a worker thread: what to hold, what to draw, and the indices of meshes that are new.
## The main thread reads the results, and changes the holdings, only between two calls of `plan`.

const Chain := preload("chain.gd")
const Draw := preload("draw.gd")
const Frame := preload("frame.gd")
const Holdings := preload("holdings.gd")
const Joiner := preload("joiner.gd")
const Samples := preload("samples.gd")
const Terrain := preload("terrain.gd")

var holdings: Holdings
var frame: Frame
## Set it when the holdings have changed. It stays set after a plan whose `draws` are new.
var has_changed := true
var draws: Array[Draw] = []
## For each draw, the key of its mesh.
var mesh_keys: Array[PackedInt32Array] = []
## The indices for each key that the plan before did not have.
var new_indices: Dictionary[PackedInt32Array, PackedByteArray] = {}
## The chains to load or drop, the most urgent last.
var work: Array[Chain] = []
## The least and the greatest height value of all the ground.
var value_span := Vector2i.ZERO
var microseconds := 0
var _terrain: Terrain
var _samples: Samples
var _joiner: Joiner
## The same, by unit.
var _value_spans: Dictionary[int, Vector2i] = {}


func _init(terrain: Terrain, samples: Samples) -> void:
	_terrain = terrain
	_samples = samples
	_joiner = Joiner.new(terrain)
	holdings = Holdings.new(terrain)


func plan(camera: Vector3) -> void:
	var start := Time.get_ticks_usec()
	var ground := _samples.height(camera.x, camera.z)
	var altitude := 0.0 if is_nan(ground) else camera.y - ground
	holdings.move_camera(camera.x, camera.z, altitude)
	work = holdings.unsettled.keys()
	work.sort_custom(_is_less_urgent)
	var before := frame
	frame = Frame.new(_terrain, holdings, camera.x, camera.z, altitude)
	# A unit that is about to be dropped may have been standing in.
	has_changed = has_changed or before == null or frame.outline != before.outline or not work.is_empty()
	if has_changed:
		_join(frame.draws())
	microseconds = Time.get_ticks_usec() - start


func _join(planned: Array[Draw]) -> void:
	if _value_spans.is_empty():
		_measure_heights()
	var known: Dictionary[PackedInt32Array, bool] = {}
	for key in mesh_keys:
		known[key] = true
	draws = planned
	mesh_keys = []
	for draw in draws:
		var unit := holdings.units[draw.number]
		var key := Joiner.key(unit, draw)
		mesh_keys.append(key)
		draw.value_span = _value_span_of(draw)
		if not known.has(key) and not new_indices.has(key):
			new_indices[key] = _joiner.join(unit, draw)


## A group often draws only some of its ground, so this goes by the units of the ring within.
func _value_span_of(draw: Draw) -> Vector2i:
	var span := Vector2i(0xFFFF, 0)
	for number in _terrain.rings[maxi(draw.ring.number - 1, 0)].units_in(draw.box):
		span = _both(span, _value_spans[number])
	return span


func _measure_heights() -> void:
	value_span = Vector2i(0xFFFF, 0)
	var components := _terrain.rings[0]
	for component in components.units_in(_terrain.ground):
		var box := components.box(component)
		var span := _terrain.value_span(box)
		value_span = _both(value_span, span)
		for ring in _terrain.rings:
			var number := ring.unit_at(box.position.x, box.position.y)
			_value_spans[number] = _both(_value_spans.get(number, span), span)


static func _both(one: Vector2i, other: Vector2i) -> Vector2i:
	return Vector2i(mini(one.x, other.x), maxi(one.y, other.y))


## Among equal demands, larger units come first, since they stand in for the others.
static func _is_less_urgent(one: Chain, other: Chain) -> bool:
	return one.demand > other.demand if one.demand != other.demand else one.ring_number < other.ring_number
