@tool
class_name CookedTerrain
extends Node3D
## A terrain that [code]cooker[/code] has cooked, drawn and streamed around the camera, with collision.
##
## Look-ups take and give places in the world. They answer for any place as soon as [member package_path] is set.

## Sent when all that the current camera needs is loaded, and the collision around it and around followed nodes.
## [code]await terrain.settled[/code] also returns if that is so already.
signal settled
## Sent when the package cannot be used, or turns out to be damaged. The message has the fix.
signal failed(message: String)
## Sent when the package has been cooked again. Look-ups answer from the new one.
signal recooked

const PackagePaths := preload("package_paths.gd")
const Session := preload("session.gd")

const GROUP := &"cooked_terrains"

## A package that was cooked with [code]-p godot[/code]. A phone takes [code]NAME.godot-mobile.terrain[/code] from beside it.
@export_file_path("*.terrain") var package_path := "":
	set(value):
		package_path = value
		reload()
## One of the package's devices, such as [code]low[/code]. Empty for its first.
@export var device := "":
	set(value):
		device = value
		reload()
## The camera around which it streams. Without one, the viewport's.
@export var camera: Camera3D
## A light to turn as the baked sun shines, when the game runs. Baked shadows darken only a light that shines that way.
@export var sun: DirectionalLight3D
## The editor's camera starts at the origin, which is often under the ground, where nothing shows.
@export_tool_button("Look at the terrain", "Camera3D") var _look_button := _look_in_editor

@export_group("Drawing")
@export_flags_3d_render var render_layers := 1:
	set(value):
		render_layers = value
		_place()
@export var casts_shadows := true:
	set(value):
		casts_shadows = value
		_place()
## Speckles the near ground of a package that has no textures yet.
@export_range(0, 1) var grain := 0.0:
	set(value):
		grain = value
		_place()

@export_group("Collision")
## Nodes that have collision around them, as the camera does.
@export var followed: Array[Node3D] = []
## How far around each the collision reaches. It is at least 32 cells.
@export_range(0, 1000, 1, "or_greater", "suffix:m") var collision_distance := 0.0
@export_flags_3d_physics var collision_layer := 1:
	set(value):
		collision_layer = value
		_place()
@export_flags_3d_physics var collision_mask := 1:
	set(value):
		collision_mask = value
		_place()
## Friction and bounce, by the name of a physical material. Assign it again after a change.
@export var physics_materials: Dictionary[String, PhysicsMaterial] = {}:
	set(value):
		physics_materials = value
		reload()

var _session: Session
var _is_in_world := false
var _to_local := Transform3D.IDENTITY
var _to_world := Transform3D.IDENTITY
var _has_reported := false
## The camera's transform when `settled` was last sent; null since something has been lacking.
var _settled_for: Variant


func _init() -> void:
	set_notify_transform(true)
	add_to_group(GROUP)


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_WORLD:
			_is_in_world = true
			_place()
			# Unlike `_process`, these go on while the game is paused, and come before any body moves.
			get_tree().process_frame.connect(_stream)
			get_tree().physics_frame.connect(_collide)
		NOTIFICATION_EXIT_WORLD:
			_is_in_world = false
			get_tree().process_frame.disconnect(_stream)
			get_tree().physics_frame.disconnect(_collide)
			reload()
		NOTIFICATION_TRANSFORM_CHANGED, NOTIFICATION_VISIBILITY_CHANGED:
			_place()


func _get_configuration_warnings() -> PackedStringArray:
	if package_path.is_empty():
		return ["Set Package Path to a .terrain file that was cooked with `-p godot`."]
	return [problem()] if problem() else []


## The height of the ground as it is drawn up close, holes ignored. Past the edge, that of the edge.
## NAN without a usable package.
func height_at(x: float, z: float) -> float:
	if not _open():
		return NAN
	var at := _local(x, z)
	return _to_world.basis.y.y * _session.samples.height(at.x, at.z) + _to_world.origin.y


## The name of the ground's physical material; "" in a hole, past the edge, and wherever else there is no collision.
func material_at(x: float, z: float) -> String:
	if not _open():
		return ""
	var at := _local(x, z)
	return _session.samples.material_name(at.x, at.z)


## The value of one of the project's [code][[maps]][/code], from 0 to 1. NAN where its part is missing.
func map_at(map_name: String, x: float, z: float) -> float:
	if not _open():
		return NAN
	var names := _session.terrain.maps.map(func(row: Dictionary) -> String: return row.name)
	if not names.has(map_name):
		push_error('%s has no map "%s". It has: %s.' % [package_path, map_name, names])
		return NAN
	var at := _local(x, z)
	return _session.samples.map(names.find(map_name), at.x, at.z)


## How much of the baked sun reaches a point: 0 in the terrain's shadow, and 1 in the open or without baked light.
func sun_at(point: Vector3) -> float:
	if not _open():
		return 1.0
	var at := _to_local * point
	return _session.samples.sun(at.x, at.y, at.z)


## A unit vector toward the baked sun; zero without baked light.
func sun_direction() -> Vector3:
	return (_to_world.basis * _session.terrain.sun_direction).normalized() if _open() else Vector3.ZERO


## The box around all the ground.
func bounds() -> AABB:
	return _to_world * _session.bounds() if _open() else AABB()


## Keeps collision around a node until it is freed or unfollowed. The ground under it is never late.
func follow(node: Node3D) -> void:
	if not followed.has(node):
		followed.append(node)


func unfollow(node: Node3D) -> void:
	followed.erase(node)


## What is wrong with the package, and the fix; or "".
func problem() -> String:
	_open()
	return _session.terrain.file.problem() if _session else ""


func is_settled() -> bool:
	return _is_in_world and _open() and _session.is_settled(_camera_places(), _followed_places(), collision_distance)


## Drops all that is held, and opens the package again. The editor and debug builds do so whenever it is cooked.
func reload() -> void:
	if _session:
		_session.close()
	_session = null
	_has_reported = false
	_settled_for = null
	update_configuration_warnings()


func _open() -> bool:
	if _session == null and not package_path.is_empty():
		var path := PackagePaths.to_open(ResourceUID.ensure_path(package_path))
		_session = Session.new(path, device, get_instance_id(), physics_materials)
		_place()
	return _session != null and _session.terrain.is_open


func _local(x: float, z: float) -> Vector3:
	return _to_local * Vector3(x, _to_world.origin.y, z)


func _place() -> void:
	_to_world = global_transform if _is_in_world else transform
	_to_local = _to_world.affine_inverse()
	if not (_is_in_world and _session and _session.terrain.is_open):
		return
	var scenario := get_world_3d().scenario if is_visible_in_tree() else RID()
	_session.streamer.drawing.place(scenario, _to_world, render_layers, casts_shadows)
	_session.streamer.drawing.set_grain(grain)
	_session.collision.place(get_world_3d().space, _to_world, collision_layer, collision_mask)
	_turn_sun.call_deferred()


func _turn_sun() -> void:
	var toward := sun_direction() if _is_in_world else Vector3.ZERO
	if is_instance_valid(sun) and sun.is_inside_tree() and toward != Vector3.ZERO and not Engine.is_editor_hint():
		sun.global_basis = Basis.looking_at(-toward, Vector3.UP if absf(toward.y) < 0.99 else Vector3.FORWARD)


func _stream() -> void:
	if _session and _session.is_outdated():
		reload()
		recooked.emit()
	if _open():
		_session.stream(_camera_places(), get_process_delta_time())
	if not _has_reported and problem():
		_has_reported = true
		push_error(problem())
		update_configuration_warnings()
		failed.emit(problem())
	elif is_settled():
		_announce()
	else:
		_settled_for = null


func _announce() -> void:
	var view := _current_camera().global_transform if _current_camera() else Transform3D.IDENTITY
	var is_awaited := settled.get_connections().any(
		func(connection: Dictionary) -> bool: return connection.flags & CONNECT_ONE_SHOT != 0
	)
	if is_awaited or _settled_for != view:
		_settled_for = view
		settled.emit()


func _collide() -> void:
	if _open():
		_session.collide(_camera_places(), _followed_places(), collision_distance)


func _look_in_editor() -> void:
	if _open():
		var box := bounds()
		var away := minf(0.6 * box.size.length(), _current_camera().far / 3)
		var middle := box.get_center()
		_current_camera().look_at_from_position(middle + Vector3(0, 0.5 * box.size.y + 0.4 * away, away), middle)


func _current_camera() -> Camera3D:
	if Engine.is_editor_hint():
		return Engine.get_singleton(&"EditorInterface").call(&"get_editor_viewport_3d").get_camera_3d()
	return camera if is_instance_valid(camera) and camera.is_inside_tree() else get_viewport().get_camera_3d()


## One place, or none without a camera.
func _camera_places() -> Array[Vector3]:
	return _places_of([_current_camera()])


func _followed_places() -> Array[Vector3]:
	if not Engine.is_editor_hint() and not followed.all(is_instance_valid):
		followed = followed.filter(is_instance_valid)
	return _places_of(followed)


func _places_of(nodes: Array[Node3D]) -> Array[Vector3]:
	var places: Array[Vector3] = []
	for node: Variant in nodes:
		if is_instance_valid(node) and node.is_inside_tree() and node.global_position.is_finite():
			places.append(_to_local * node.global_position)
	return places
