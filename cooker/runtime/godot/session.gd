@tool
extends RefCounted
## One opened package, with all that is held of it. Places are in the package's own metres.

const Collision := preload("collision.gd")
const Samples := preload("samples.gd")
const Streamer := preload("streamer.gd")
const Terrain := preload("terrain.gd")
const Unit := preload("unit.gd")

## The main thread's time for new textures and meshes: this much a frame, or this share of a slow frame.
const LEAST_MICROSECONDS := 2000
const SHARE_OF_FRAME := 0.125
const WATCH_MILLISECONDS := 500
const PARTS_SOUGHT_A_FRAME := 4

var terrain: Terrain
## These three are null unless the terrain is open.
var samples: Samples
var streamer: Streamer
var collision: Collision
var _watched_at := Time.get_ticks_msec()
var _next_part := 0
var _has_collided := false
var _value_span := Vector2i(-1, -1)


func _init(path: String, device: String, owner_id: int, materials: Dictionary[String, PhysicsMaterial]) -> void:
	terrain = Terrain.new(path, device)
	if not terrain.is_open:
		return
	samples = Samples.new(terrain)
	streamer = Streamer.new(terrain, samples)
	collision = Collision.new(terrain, samples, owner_id, materials)
	for name in materials:
		if not terrain.physical_materials.has(name):
			push_warning('%s has no physical material "%s". It has: %s.' % [path, name, terrain.physical_materials])


func close() -> void:
	if terrain.is_open:
		streamer.close()
		collision.close()


## Whether the package has been cooked again. A release build looks only when a read has failed, which that explains.
func is_outdated() -> bool:
	var now := Time.get_ticks_msec()
	var is_due := now - _watched_at >= WATCH_MILLISECONDS and OS.is_debug_build()
	if not is_due and terrain.file.problem().is_empty():
		return false
	_watched_at = now
	return terrain.file.was_replaced()


func stream(cameras: Array[Vector3], frame_seconds: float) -> void:
	var microseconds := maxi(LEAST_MICROSECONDS, int(frame_seconds * SHARE_OF_FRAME * 1e6))
	_look_for_missing_parts()
	for camera in cameras:
		streamer.update(camera, Time.get_ticks_usec() + microseconds)


## At first the camera cannot wait either, since it often rides on a body that is not followed.
func collide(cameras: Array[Vector3], bodies: Array[Vector3], distance: float) -> void:
	if samples.collision_quads() > 0:
		collision.update(cameras + bodies, bodies if _has_collided else cameras + bodies, _radius(distance))
		_has_collided = _has_collided or not cameras.is_empty()


func is_settled(cameras: Array[Vector3], bodies: Array[Vector3], distance: float) -> bool:
	if not terrain.file.problem().is_empty() or not cameras.all(streamer.is_settled):
		return false
	return samples.collision_quads() == 0 or collision.is_settled(cameras + bodies, _radius(distance))


func bounds() -> AABB:
	if _value_span.x < 0:
		_value_span = terrain.value_span(terrain.ground)
	var low := Vector3(terrain.origin[0], terrain.metres(_value_span.x), terrain.origin[1])
	var cell: Array = terrain.record.cell_size
	var rise := terrain.metres(_value_span.y) - low.y
	return AABB(low, Vector3(terrain.ground_cells[0] * cell[0], rise, terrain.ground_cells[1] * cell[1]))


func _radius(distance: float) -> float:
	return maxf(distance, Unit.NEARBY_CELLS * terrain.cell_metres())


func _look_for_missing_parts() -> void:
	for _attempt in PARTS_SOUGHT_A_FRAME:
		var part := terrain.file.missing.find(1, _next_part)
		_next_part = part + 1
		if part < 0:
			return
		if terrain.file.look_for_part(part):
			streamer.note_parts_changed()
			collision.note_parts_changed()
