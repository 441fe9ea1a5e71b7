extends Node3D
## Swings the limbs of the figure as its parent, a character body, walks.

const RADIANS_A_METRE := 2.0
const MOST_RADIANS_A_SECOND := 16.0
const SWING_RADIANS := 0.7

var _phase := 0.0
var _swing := 0.0


func _process(delta: float) -> void:
	var speed := (get_parent() as CharacterBody3D).get_real_velocity().slide(Vector3.UP).length()
	_phase += minf(speed * RADIANS_A_METRE, MOST_RADIANS_A_SECOND) * delta
	_swing = move_toward(_swing, SWING_RADIANS * minf(speed, 1.0), 4 * delta)
	stride(_swing * sin(_phase))


func stride(angle: float) -> void:
	$LeftLeg.rotation.x = angle
	$RightLeg.rotation.x = -angle
	$LeftArm.rotation.x = -angle
	$RightArm.rotation.x = angle
