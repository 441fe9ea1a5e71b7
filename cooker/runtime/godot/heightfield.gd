@tool
extends RefCounted
## Turns a component's PhysX samples into the data of Godot's shapes. Any thread may do so.
##
## Each triangle goes to one body, which its material chooses. Godot's height map cannot leave out a triangle, only a
## vertex with all that touch it. So a body has height maps for the quads that are wholly its own, and a list of
## triangles for the rest, along holes and along other bodies.

@warning_ignore_start("integer_division")

const Samples := preload("samples.gd")
const Terrain := preload("terrain.gd")

const NO_BODY := 255
## Godot's own physics skips through a larger height map in blocks, and loses some long rays between them.
const SHAPE_QUADS := 15
## Neighbours overlap by this share of their coordinates, which is a few steps of a 32-bit float. Otherwise Jolt
## lets a ray through that runs exactly down their border.
const OVERLAP := 4e-7


class Shapes:
	## Each is for `PhysicsServer3D.shape_set_data`, and also has its `transform` from the component's corner.
	var height_maps: Array[Dictionary] = []
	var triangles := PackedVector3Array()


## By the number of the body.
var bodies: Dictionary[int, Shapes] = {}
## Where the component starts.
var corner: Vector3
var _quads: int
var _spacing: Vector2
var _overlap_metres: float
## These are in the samples' order: rows run along x, and columns along z.
var _metres := PackedFloat32Array()
## The body of a quad's triangle at (x + 1, z), and of that at (x, z + 1).
var _first_bodies := PackedByteArray()
var _second_bodies := PackedByteArray()


## `body_of_material` has an entry for each of the 128 materials.
func build(terrain: Terrain, samples: Samples, component: int, body_of_material: PackedByteArray) -> void:
	var words := samples.collision(component).to_int32_array()
	if words.is_empty():
		return
	var box := terrain.rings[0].box(component)
	_quads = box.size.x * samples.collision_quads()
	var ground := Rect2(Vector2(terrain.x_edges[box.position.x], terrain.z_edges[box.position.y]), Vector2.ZERO)
	ground.end = Vector2(terrain.x_edges[box.end.x], terrain.z_edges[box.end.y])
	var farthest := ground.position.abs().max(ground.end.abs())
	_overlap_metres = OVERLAP * maxf(farthest.x, farthest.y)
	_spacing = ground.size / _quads
	corner = Vector3(ground.position.x, 0, ground.position.y)
	for body in _unpack(terrain, words, body_of_material):
		bodies[body] = _shapes_of(body)


## Returns the bodies that have any triangle.
func _unpack(terrain: Terrain, words: PackedInt32Array, body_of_material: PackedByteArray) -> PackedByteArray:
	var scale: float = terrain.record.height_scale
	var offset: float = terrain.record.height_offset
	_metres.resize(words.size())
	_first_bodies.resize(words.size())
	_second_bodies.resize(words.size())
	for at in words.size():
		var word := words[at]
		_metres[at] = offset + scale * ((word & 0xFFFF) ^ 0x8000)
		_first_bodies[at] = body_of_material[word >> 16 & Samples.HOLE]
		_second_bodies[at] = body_of_material[word >> 24 & Samples.HOLE]
	# The last row and column start no quad.
	for step in _quads + 1:
		for at: int in [step * (_quads + 1) + _quads, _quads * (_quads + 1) + step]:
			_first_bodies[at] = NO_BODY
			_second_bodies[at] = NO_BODY
	var found := PackedByteArray()
	for body in body_of_material:
		if body != NO_BODY and not found.has(body) and (_first_bodies.has(body) or _second_bodies.has(body)):
			found.append(body)
	return found


func _shapes_of(body: int) -> Shapes:
	var side := _quads + 1
	var left_out := PackedByteArray()
	left_out.resize(side * side)
	for x in _quads:
		for at in range(x * side, x * side + _quads):
			if _first_bodies[at] != body or _second_bodies[at] != body:
				left_out[at] = 1
				left_out[at + 1] = 1
				left_out[at + side] = 1
				left_out[at + side + 1] = 1
	var shapes := Shapes.new()
	var is_jolt: bool = ProjectSettings.get_setting_with_override(&"physics/3d/physics_engine") == "Jolt Physics"
	var most := _quads if is_jolt else SHAPE_QUADS
	for x in range(0, _quads, most):
		for z in range(0, _quads, most):
			var height_map := _height_map(Rect2i(x, z, mini(most, _quads - x), mini(most, _quads - z)), left_out)
			if height_map:
				shapes.height_maps.append(height_map)
	for x in _quads if left_out.has(1) else 0:
		for at in range(x * side, x * side + _quads):
			if left_out[at] + left_out[at + 1] + left_out[at + side] + left_out[at + side + 1] == 0:
				continue
			if _first_bodies[at] == body:
				shapes.triangles.append_array([_vertex(at), _vertex(at + side), _vertex(at + side + 1)])
			if _second_bodies[at] == body:
				shapes.triangles.append_array([_vertex(at), _vertex(at + side + 1), _vertex(at + 1)])
	return shapes


## Of a rectangle of quads; empty if all its vertices are left out. Heights are divided by the spacing, since
## physics engines prefer a scale that is the same on all axes.
func _height_map(area: Rect2i, left_out: PackedByteArray) -> Dictionary:
	var heights := PackedFloat32Array()
	var low := INF
	var high := -INF
	# Godot cuts quads along the other diagonal, so the height map is turned by a quarter: its rows run against z.
	for x in range(area.position.x, area.end.x + 1):
		for at in range(x * (_quads + 1) + area.end.y, x * (_quads + 1) + area.position.y - 1, -1):
			var height := _metres[at] / _spacing.x
			low = minf(low, height)
			high = maxf(high, height)
			heights.append(NAN if left_out[at] else height)
	if not Array(heights).any(is_finite):
		return {}
	var step := _spacing + Vector2.ONE * 2 * _overlap_metres / Vector2(area.size)
	var turned := Basis(Vector3(0, 0, -step.y), Vector3(0, _spacing.x, 0), Vector3(step.x, 0, 0))
	var middle := Rect2(area).get_center() * _spacing
	return {
		"width": area.size.y + 1,
		"depth": area.size.x + 1,
		"heights": heights,
		"min_height": low,
		"max_height": high,
		"transform": Transform3D(turned, Vector3(middle.x, 0, middle.y)),
	}


func _vertex(at: int) -> Vector3:
	return Vector3(at / (_quads + 1) * _spacing.x, _metres[at], at % (_quads + 1) * _spacing.y)
