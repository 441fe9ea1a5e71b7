class_name TerrainWalker
extends CharacterBody3D
## A character for trying a terrain. It brings its own shape and camera, and needs no input actions.
##
## W, A, S and D or the arrows walk, Shift runs and Space jumps. A click lets the mouse look around, and Escape frees it.

const TerrainNode := preload("cooked_terrain.gd")

const HEIGHT := 1.8
const EYE_HEIGHT := 1.7
const CAMERA_CLEARANCE := 0.25
const RADIANS_A_PIXEL := 0.0025
## After falling this far below the lowest ground, it starts again.
const FALL_METRES := 30.0
## It looks for a start on a grid with so many steps to each side of the middle, and takes any slope up to this.
const SEARCH_STEPS := 8
const SEARCH_STEP_METRES := 12.0
const GENTLE_SLOPE := 0.25

## Without one, the first in the scene.
@export var terrain: TerrainNode
## Whether it starts on gentle ground near the terrain's middle, and not where it was put. Either way it starts on the ground.
@export var starts_in_middle := false
@export_custom(PROPERTY_HINT_NONE, "suffix:m/s") var walking_speed := 6.0
@export_custom(PROPERTY_HINT_NONE, "suffix:m/s") var running_speed := 30.0
@export_custom(PROPERTY_HINT_NONE, "suffix:m/s") var jumping_speed := 5.5
## How far behind its eyes the camera is, where the ground leaves room. 0 is first person.
@export_range(0, 20, 0.1, "suffix:m") var camera_distance := 0.0:
	set(value):
		camera_distance = value
		boom.spring_length = value

## It turns about the eyes to look up and down, and carries the camera.
var boom := SpringArm3D.new()
var camera := Camera3D.new()
var _start: Vector3
var _has_started := false


func _init() -> void:
	var capsule := CapsuleShape3D.new()
	capsule.height = HEIGHT
	var shape := CollisionShape3D.new()
	shape.shape = capsule
	shape.position.y = HEIGHT / 2
	add_child(shape)
	boom.position.y = EYE_HEIGHT
	boom.spring_length = camera_distance
	boom.shape = SphereShape3D.new()
	boom.shape.radius = CAMERA_CLEARANCE
	boom.add_excluded_object(get_rid())
	add_child(boom)
	camera.near = 0.1
	camera.fov = 60
	boom.add_child(camera)
	floor_max_angle = deg_to_rad(60)
	floor_snap_length = 1.0


func _ready() -> void:
	camera.make_current()
	if terrain == null:
		terrain = get_tree().get_first_node_in_group(TerrainNode.GROUP)
	if terrain:
		terrain.follow(self)
		terrain.recooked.connect(func() -> void: _stand_at(global_position))
	_start = global_position


func _physics_process(delta: float) -> void:
	if not is_instance_valid(terrain) or is_nan(terrain.height_at(global_position.x, global_position.z)):
		return
	if not _has_started or global_position.y < terrain.bounds().position.y - FALL_METRES:
		_has_started = true
		_stand_at(_gentle_place() if starts_in_middle else _start)
		return
	var right := _held(KEY_D, KEY_RIGHT) - _held(KEY_A, KEY_LEFT)
	var back := _held(KEY_S, KEY_DOWN) - _held(KEY_W, KEY_UP)
	var speed := running_speed if Input.is_physical_key_pressed(KEY_SHIFT) else walking_speed
	velocity = global_basis * Vector3(right, 0, back).normalized() * speed + Vector3(0, velocity.y, 0)
	if not is_on_floor():
		velocity += get_gravity() * delta
	elif Input.is_physical_key_pressed(KEY_SPACE):
		velocity.y = jumping_speed
	move_and_slide()


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.is_pressed():
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		var turn := (event as InputEventMouseMotion).screen_relative * RADIANS_A_PIXEL
		rotate_y(-turn.x)
		boom.rotation.x = clampf(boom.rotation.x - turn.y, -PI / 2, PI / 2)


func _stand_at(place: Vector3) -> void:
	var height := terrain.height_at(place.x, place.z)
	if not is_nan(height):
		camera.far = maxf(camera.far, 1.5 * terrain.bounds().size.length())
		global_position = Vector3(place.x, height + 0.5, place.z)
		velocity = Vector3.ZERO


## The gentle place that is nearest to the middle, or else the least steep. It is in no hole.
func _gentle_place() -> Vector3:
	var middle := terrain.bounds().get_center()
	var best := middle
	var best_rank := Vector2.INF
	for row in range(-SEARCH_STEPS, SEARCH_STEPS + 1):
		for column in range(-SEARCH_STEPS, SEARCH_STEPS + 1):
			var at := middle + Vector3(column, 0, row) * SEARCH_STEP_METRES
			var rank := Vector2(maxf(_slope_at(at.x, at.z), GENTLE_SLOPE), at.distance_to(middle))
			if rank < best_rank and terrain.material_at(at.x, at.z):
				best = at
				best_rank = rank
	return best


func _slope_at(x: float, z: float) -> float:
	var across := terrain.height_at(x + 1, z) - terrain.height_at(x - 1, z)
	var down := terrain.height_at(x, z + 1) - terrain.height_at(x, z - 1)
	return Vector2(across, down).length() / 2


static func _held(key: Key, other_key: Key) -> float:
	return 1.0 if Input.is_physical_key_pressed(key) or Input.is_physical_key_pressed(other_key) else 0.0
