class_name TerrainWalker
extends CharacterBody3D
## A first-person character for trying a terrain. It brings its own shape and camera, and needs no input actions.
##
## W, A, S and D or the arrows walk, Shift runs and Space jumps. A click lets the mouse look around, and Escape frees it.

const TerrainNode := preload("cooked_terrain.gd")

const HEIGHT := 1.8
const EYE_HEIGHT := 1.7
const RADIANS_A_PIXEL := 0.0025
## After falling this far below the lowest ground, it starts again.
const FALL_METRES := 30.0

## Without one, the first in the scene.
@export var terrain: TerrainNode
## Whether it starts in the terrain's middle, and not where it was put. Either way it starts on the ground.
@export var starts_in_middle := false
@export_custom(PROPERTY_HINT_NONE, "suffix:m/s") var walking_speed := 6.0
@export_custom(PROPERTY_HINT_NONE, "suffix:m/s") var running_speed := 30.0
@export_custom(PROPERTY_HINT_NONE, "suffix:m/s") var jumping_speed := 5.5

var camera := Camera3D.new()
var _start: Vector3
var _bounds: AABB


func _init() -> void:
	var capsule := CapsuleShape3D.new()
	capsule.height = HEIGHT
	var shape := CollisionShape3D.new()
	shape.shape = capsule
	shape.position.y = HEIGHT / 2
	add_child(shape)
	camera.position.y = EYE_HEIGHT
	camera.near = 0.1
	camera.fov = 60
	add_child(camera)
	floor_max_angle = deg_to_rad(60)
	floor_snap_length = 1.0


func _ready() -> void:
	camera.make_current()
	if terrain == null:
		terrain = get_tree().get_first_node_in_group(TerrainNode.GROUP)
	if terrain:
		terrain.follow(self)
	_start = global_position


func _physics_process(delta: float) -> void:
	if not is_instance_valid(terrain) or is_nan(terrain.height_at(global_position.x, global_position.z)):
		return
	if _bounds != terrain.bounds() or global_position.y < _bounds.position.y - FALL_METRES:
		_stand_on_ground()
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
		camera.rotation.x = clampf(camera.rotation.x - turn.y, -PI / 2, PI / 2)


func _stand_on_ground() -> void:
	_bounds = terrain.bounds()
	camera.far = maxf(camera.far, 1.5 * _bounds.size.length())
	var place := _bounds.get_center() if starts_in_middle else _start
	global_position = Vector3(place.x, terrain.height_at(place.x, place.z) + 0.5, place.z)
	velocity = Vector3.ZERO


static func _held(key: Key, other_key: Key) -> float:
	return 1.0 if Input.is_physical_key_pressed(key) or Input.is_physical_key_pressed(other_key) else 0.0
