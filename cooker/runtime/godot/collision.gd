@tool
extends RefCounted
## Static bodies for the components around some places. Their shapes' data is made on worker threads.

const Chain := preload("chain.gd")
const Heightfield := preload("heightfield.gd")
const Samples := preload("samples.gd")
const Terrain := preload("terrain.gd")

## Ground this near a body is made on the spot if it is late, since the body would fall through.
const URGENT_CELLS := 4
const THREADS := 2


class Patch:
	var heightfield := Heightfield.new()
	var task := -1
	var corner: Vector3
	var bodies: Array[RID] = []
	var shapes: Array[RID] = []


var _terrain: Terrain
var _samples: Samples
## What `get_collider` gives for these bodies.
var _owner_id: int
## By the number of the body. The first is null, for the materials that have none.
var _physics_materials: Array[PhysicsMaterial] = [null]
var _body_of_material := PackedByteArray()
## By component. One is in the world once it has no `heightfield` any more.
var _patches: Dictionary[int, Patch] = {}
var _space: RID
var _transform := Transform3D.IDENTITY
var _layer := 1
var _mask := 1


func _init(terrain: Terrain, samples: Samples, owner_id: int, materials: Dictionary[String, PhysicsMaterial]) -> void:
	_terrain = terrain
	_samples = samples
	_owner_id = owner_id
	_body_of_material.resize(Samples.HOLE + 1)
	for number in mini(terrain.physical_materials.size(), Samples.HOLE):
		var material: PhysicsMaterial = materials.get(terrain.physical_materials[number])
		if not _physics_materials.has(material):
			_physics_materials.append(material)
		_body_of_material[number] = _physics_materials.find(material)
	_body_of_material[Samples.HOLE] = Heightfield.NO_BODY


func place(space: RID, transform: Transform3D, layer: int, mask: int) -> void:
	_space = space
	_transform = transform
	_layer = layer
	_mask = mask
	for patch: Patch in _patches.values():
		_place(patch)


## Holds the ground within `radius` of all `places`, and drops the rest. Those in `urgent` cannot wait.
func update(places: Array[Vector3], urgent: Array[Vector3], radius: float) -> void:
	var kept := _components_near(places, radius * sqrt(Chain.KEPT))
	for component: int in _patches.keys():
		if not kept.has(component) and _is_built(_patches[component]):
			_free(_patches[component])
			_patches.erase(component)
	for component in _components_near(urgent, minf(radius, URGENT_CELLS * _terrain.cell_metres())):
		if not _patches.has(component):
			_patches[component] = Patch.new()
			_build(_patches[component].heightfield, component)
		_add_to_world(_patches[component])
	var waiting := _patches.values().filter(func(patch: Patch) -> bool: return patch.heightfield != null)
	var built := waiting.find_custom(_is_built)
	if built >= 0:  # one a frame, since the physics engine builds its trees on this thread
		_add_to_world(waiting.pop_at(built))
	for component in _components_near(places, radius * sqrt(Chain.FETCHED)):
		if not _patches.has(component) and waiting.size() < THREADS:
			var patch := Patch.new()
			patch.task = WorkerThreadPool.add_task(_build.bind(patch.heightfield, component), true, "Terrain collision")
			_patches[component] = patch
			waiting.append(patch)


func is_settled(places: Array[Vector3], radius: float) -> bool:
	for component in _components_near(places, radius):
		if not _patches.has(component) or _patches[component].heightfield != null:
			return false
	return true


## Forgets the components that got no body, so that those whose part has come are tried again.
func note_parts_changed() -> void:
	for component: int in _patches.keys():
		if _patches[component].bodies.is_empty():
			_free(_patches[component])
			_patches.erase(component)


func close() -> void:
	for patch: Patch in _patches.values():
		_free(patch)
	_patches.clear()


func _build(heightfield: Heightfield, component: int) -> void:
	heightfield.build(_terrain, _samples, component, _body_of_material)


func _components_near(places: Array[Vector3], radius: float) -> Dictionary[int, bool]:
	var components: Dictionary[int, bool] = {}
	var ring := _terrain.rings[0]
	for at in places:
		for component in ring.units_in(_terrain.sections_near(at.x, at.z, radius)):
			if _terrain.level_square(at.x, at.z, ring.box(component)) < radius * radius:
				components[component] = true
	return components


func _is_built(patch: Patch) -> bool:
	return patch.task < 0 or WorkerThreadPool.is_task_completed(patch.task)


func _end_task(patch: Patch) -> void:
	if patch.task >= 0:
		WorkerThreadPool.wait_for_task_completion(patch.task)
		patch.task = -1


func _add_to_world(patch: Patch) -> void:
	_end_task(patch)
	var heightfield := patch.heightfield
	if heightfield == null:
		return
	for number in heightfield.bodies:
		var shapes := heightfield.bodies[number]
		var body := _make_body(_physics_materials[number])
		patch.bodies.append(body)
		for height_map in shapes.height_maps:
			patch.shapes.append(PhysicsServer3D.heightmap_shape_create())
			PhysicsServer3D.shape_set_data(patch.shapes[-1], height_map)
			PhysicsServer3D.body_add_shape(body, patch.shapes[-1], height_map.transform)
		if shapes.triangles:
			patch.shapes.append(PhysicsServer3D.concave_polygon_shape_create())
			PhysicsServer3D.shape_set_data(patch.shapes[-1], {"faces": shapes.triangles, "backface_collision": false})
			PhysicsServer3D.body_add_shape(body, patch.shapes[-1])
	patch.corner = heightfield.corner
	patch.heightfield = null
	_place(patch)


func _make_body(material: PhysicsMaterial) -> RID:
	var body := PhysicsServer3D.body_create()
	PhysicsServer3D.body_set_mode(body, PhysicsServer3D.BODY_MODE_STATIC)
	PhysicsServer3D.body_attach_object_instance_id(body, _owner_id)
	if material:
		# The server takes "rough" and "absorbent" as negative values.
		var friction := -material.friction if material.rough else material.friction
		var bounce := -material.bounce if material.absorbent else material.bounce
		PhysicsServer3D.body_set_param(body, PhysicsServer3D.BODY_PARAM_FRICTION, friction)
		PhysicsServer3D.body_set_param(body, PhysicsServer3D.BODY_PARAM_BOUNCE, bounce)
	return body


func _place(patch: Patch) -> void:
	for body in patch.bodies:
		PhysicsServer3D.body_set_state(body, PhysicsServer3D.BODY_STATE_TRANSFORM, _transform.translated_local(patch.corner))
		PhysicsServer3D.body_set_collision_layer(body, _layer)
		PhysicsServer3D.body_set_collision_mask(body, _mask)
		PhysicsServer3D.body_set_space(body, _space)


func _free(patch: Patch) -> void:
	_end_task(patch)
	for rid in patch.bodies + patch.shapes:
		PhysicsServer3D.free_rid(rid)
