@tool
extends RefCounted
## Shows the planner's draws: one instance of the rendering server for each unit. A mesh is only indices, from which
## the shader works out each vertex, so units that draw the same sections at the same LODs share one.

const Chain := preload("chain.gd")
const Draw := preload("draw.gd")
const Materials := preload("materials.gd")
const Planner := preload("planner.gd")
const Terrain := preload("terrain.gd")
const Unit := preload("unit.gd")

const MESH_FORMAT := (
	RenderingServer.ARRAY_FORMAT_INDEX
	| RenderingServer.ARRAY_FLAG_USES_EMPTY_VERTEX_ARRAY
	| RenderingServer.ARRAY_FLAG_FORMAT_CURRENT_VERSION
)


class Instance:
	var rid: RID
	var unit: Unit
	var material: ShaderMaterial
	var is_far: bool
	var mesh: RID
	var draw: Draw


## By unit.
var shown: Dictionary[int, Instance] = {}
var _terrain: Terrain
var _planner: Planner
var _materials: Materials
var _meshes: Dictionary[PackedInt32Array, RID] = {}
## Those of the plan that is being prepared.
var _next: Dictionary[int, Instance] = {}
var _scenario: RID
var _transform := Transform3D.IDENTITY
var _render_layers := 1
var _casts_shadows := true


func _init(terrain: Terrain, planner: Planner) -> void:
	_terrain = terrain
	_planner = planner
	_materials = Materials.new(terrain, planner)


## With no `scenario` nothing shows.
func place(scenario: RID, transform: Transform3D, render_layers: int, casts_shadows: bool) -> void:
	_scenario = scenario
	_transform = transform.translated_local(Vector3(_terrain.origin[0], 0, _terrain.origin[1]))
	_render_layers = render_layers
	_casts_shadows = casts_shadows
	for instance: Instance in shown.values():
		_place(instance)


func set_grain(grain: float) -> void:
	_materials.grain = grain
	for instance: Instance in shown.values() + _next.values():
		instance.material.set_shader_parameter(&"u_grain", grain)


## Makes what the planner's draws need, until the deadline. Returns whether all of it is there.
func prepare(deadline: int) -> bool:
	for key: PackedInt32Array in _planner.new_indices.keys():
		_meshes[key] = _make_mesh(_planner.new_indices[key])
		_planner.new_indices.erase(key)
		if Time.get_ticks_usec() > deadline:
			return false
	for number in range(_next.size(), _planner.draws.size() if _planner.has_changed else 0):
		var draw := _planner.draws[number]
		var instance: Instance = shown.get(draw.number)
		var is_new := instance == null or instance.is_far != draw.is_far
		_next[draw.number] = _make_instance(draw) if is_new else instance
		if is_new and Time.get_ticks_usec() > deadline:
			return false
	return true


## Changes to the prepared plan all at once, so that no crack opens.
func show() -> void:
	_materials.show_frame(_planner.frame)
	if not _planner.has_changed:
		return
	var used: Dictionary[PackedInt32Array, RID] = {}
	for number in _planner.draws.size():
		var key := _planner.mesh_keys[number]
		var instance := _next[_planner.draws[number].number]
		instance.draw = _planner.draws[number]
		used[key] = _meshes[key]
		if instance.mesh != used[key]:
			_set_mesh(instance, used[key])
	for number in shown:
		if _next.get(number) != shown[number]:
			RenderingServer.free_rid(shown[number].rid)
	for key in _meshes:
		if not used.has(key):
			RenderingServer.free_rid(_meshes[key])
	_meshes = used
	shown = _next
	_next = {}


func note_new_content(chain: Chain) -> void:
	var instance: Instance = shown.get(chain.unit)
	if instance:
		_materials.set_textures(instance.material, instance.unit)


func close() -> void:
	for number in _next:
		if shown.get(number) != _next[number]:
			RenderingServer.free_rid(_next[number].rid)
	for number in shown:
		RenderingServer.free_rid(shown[number].rid)
	for key in _meshes:
		RenderingServer.free_rid(_meshes[key])
	_next.clear()
	shown.clear()
	_meshes.clear()


func _make_mesh(indices: PackedByteArray) -> RID:
	var mesh := RenderingServer.mesh_create()
	if indices.is_empty():  # all hole
		return mesh
	var index_bytes: int = _terrain.record.index_bytes
	@warning_ignore("integer_division")
	var surface := {
		"primitive": RenderingServer.PRIMITIVE_TRIANGLES,
		"format": MESH_FORMAT,
		"vertex_data": PackedByteArray(),
		# Godot takes the size of an index from this.
		"vertex_count": 0xFFFF if index_bytes == 2 else 0xFFFFFF,
		"index_data": indices,
		"index_count": indices.size() / index_bytes,
		"aabb": AABB(Vector3.ZERO, Vector3.ONE),
	}
	RenderingServer.mesh_add_surface(mesh, surface)
	return mesh


func _make_instance(draw: Draw) -> Instance:
	var instance := Instance.new()
	instance.rid = RenderingServer.instance_create()
	instance.unit = _planner.holdings.units[draw.number]
	instance.is_far = draw.is_far
	instance.material = _materials.make(instance.unit, draw.is_far)
	return instance


func _set_mesh(instance: Instance, mesh: RID) -> void:
	var is_new := not instance.mesh.is_valid()
	instance.mesh = mesh
	RenderingServer.instance_set_base(instance.rid, mesh)
	RenderingServer.instance_set_custom_aabb(instance.rid, _bounds(instance.draw))
	if is_new:
		RenderingServer.instance_geometry_set_material_override(instance.rid, instance.material.get_rid())
		_place(instance)


func _bounds(draw: Draw) -> AABB:
	var span := draw.value_span
	var size := Vector2(_terrain.section_size[0], _terrain.section_size[1])
	var first := Vector2(draw.box.position) * size
	var end := Vector2(draw.box.end) * size
	var low := Vector3(first.x, _terrain.metres(span.x), first.y)
	return AABB(low, Vector3(end.x, _terrain.metres(span.y), end.y) - low)


func _place(instance: Instance) -> void:
	var shadows := RenderingServer.SHADOW_CASTING_SETTING_ON if _casts_shadows else RenderingServer.SHADOW_CASTING_SETTING_OFF
	RenderingServer.instance_set_transform(instance.rid, _transform)
	RenderingServer.instance_set_layer_mask(instance.rid, _render_layers)
	RenderingServer.instance_geometry_set_cast_shadows_setting(instance.rid, shadows)
	RenderingServer.instance_set_scenario(instance.rid, _scenario)
