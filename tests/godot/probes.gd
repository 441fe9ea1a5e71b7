extends Node3D
## Questions about the terrain that the driver has opened: its plans, look-ups and collision.

const Draw := preload("res://addons/cooker_terrain/draw.gd")
const Frame := preload("res://addons/cooker_terrain/frame.gd")
const Holdings := preload("res://addons/cooker_terrain/holdings.gd")
const Joiner := preload("res://addons/cooker_terrain/joiner.gd")
const TerrainNode := preload("res://addons/cooker_terrain/cooked_terrain.gd")
const Walker := preload("res://addons/cooker_terrain/walker.gd")


## Holdings whose units are ready at the LODs that a test gives.
class GivenHoldings:
	extends Holdings

	var lods: Array

	func is_late() -> bool:
		return true

	func ready_lod(number: int, _is_far: bool) -> int:
		return lods[number]


var terrain: TerrainNode


static func vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])


## What is on show, each draw with its indices as the package would have them; and each chain's finest level.
func shown() -> Dictionary:
	var streamer := terrain._session.streamer
	var holdings := streamer._planner.holdings
	var draws := []
	for number in streamer.drawing.shown:
		var draw := streamer.drawing.shown[number].draw
		var indices := Joiner.new(terrain._session.terrain).join(holdings.units[number], draw)
		draws.append(_described(draw).merged({"indices": Marshalls.raw_to_base64(indices) if indices else ""}))
	var held := []
	for number in holdings.units:
		for chain in holdings.units[number].chains:
			if chain.content != null:
				held.append([chain.kind, chain.unit, chain.index, chain.held])
	return {"draws": draws, "held": held}


func plan_with(place: Array, ready_lods: Array) -> Dictionary:
	var holdings := GivenHoldings.new(terrain._session.terrain)
	holdings.lods = ready_lods
	var at := vector(place)
	var frame := Frame.new(terrain._session.terrain, holdings, at.x, at.z, at.y)
	return {"draws": frame.draws().map(_described), "starts": frame.morph_starts, "ends": frame.morph_ends}


## Calls one of the node's look-ups with each list of arguments. JSON has no NAN, so that is null.
func look_up(method: String, calls: Array) -> Array:
	var answers := []
	for arguments: Array in calls:
		var answer: Variant = terrain.callv(method, [vector(arguments)] if method == "sun_at" else arguments)
		answers.append(null if answer is float and is_nan(answer) else answer)
	return answers


## For each ray from one place to another: null, or where it hits and the material there.
func cast(rays: Array) -> Array:
	await get_tree().physics_frame
	var hits := []
	for ray: Array in rays:
		var query := PhysicsRayQueryParameters3D.create(vector(ray[0]), vector(ray[1]))
		var hit := get_world_3d().direct_space_state.intersect_ray(query)
		if hit.is_empty():
			hits.append(null)
			continue
		var at: Vector3 = hit.position
		var friction: float = PhysicsServer3D.body_get_param(hit.rid, PhysicsServer3D.BODY_PARAM_FRICTION)
		hits.append({"at": [at.x, at.y, at.z], "material": hit.collider.material_at(at.x, at.z), "friction": friction})
	return hits


## Drives a followed capsule, and drops a followed ball, far from the camera and with no wait for their ground.
## Gives their places after each step.
func walk(start: Array, velocity: Array, steps: int) -> Dictionary:
	var walker := CharacterBody3D.new()
	var ball := RigidBody3D.new()
	_add_body(walker, CapsuleShape3D.new(), vector(start))
	_add_body(ball, SphereShape3D.new(), vector(start) - vector(velocity).normalized() * 3 + Vector3.UP * 2)
	walker.floor_max_angle = deg_to_rad(80)
	walker.floor_snap_length = 2
	var places := {"walker": [], "ball": []}
	for _step in steps:
		await get_tree().physics_frame
		walker.velocity = vector(velocity) + Vector3.DOWN * 10
		walker.move_and_slide()
		places.walker.append([walker.position.x, walker.position.y, walker.position.z])
		places.ball.append([ball.position.x, ball.position.y, ball.position.z])
	walker.free()
	ball.free()
	return places


## It goes when the terrain does.
func add_walker() -> void:
	var walker := Walker.new()
	walker.name = &"Walker"
	walker.starts_in_middle = true
	terrain.add_child(walker)


func walker_after(steps: int) -> Array:
	for _step in steps:
		await get_tree().physics_frame
	var at := (terrain.get_node(^"Walker") as Node3D).global_position
	return [at.x, at.y, at.z]


func set_friction(material_name: String, friction: float) -> void:
	var material := PhysicsMaterial.new()
	material.friction = friction
	terrain.physics_materials = {material_name: material}


func _add_body(body: PhysicsBody3D, shape: Shape3D, at: Vector3) -> void:
	var collider := CollisionShape3D.new()
	collider.shape = shape
	body.add_child(collider)
	body.position = at
	add_child(body)
	terrain.follow(body)


func _described(draw: Draw) -> Dictionary:
	return {"unit": draw.number, "far": draw.is_far, "runs": draw.runs, "skirts": draw.skirts}
