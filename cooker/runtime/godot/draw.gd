@tool
extends RefCounted
## What one unit draws in a frame. A section's place counts row by row within the unit.

const Ring := preload("ring.gd")

var number: int
var ring: Ring
## Whether it shows the far colour in place of the layers.
var is_far: bool
## The finest LOD at which it can be drawn.
var ready_lod: int
## Three numbers for each run of sections: its LOD, its first place and the one past its last.
var runs := PackedInt32Array()
## Four numbers for each skirt: its section's place, its side, its LOD and the neighbour's.
var skirts := PackedInt32Array()
## The rectangle of sections that holds its runs, and the least and the greatest height value there.
var box := Rect2i()
var value_span: Vector2i


func _init(own_ring: Ring, unit_number: int) -> void:
	ring = own_ring
	number = unit_number


func place_of(x: int, z: int) -> int:
	return z % ring.sections * ring.sections + x % ring.sections


## Adds `count` sections of a row, from the section (x, z) on.
func add(x: int, z: int, count: int, lod: int) -> void:
	var first := place_of(x, z)
	box = box.merge(Rect2i(x, z, count, 1)) if runs else Rect2i(x, z, count, 1)
	if not runs.is_empty() and runs[-1] == first and runs[-3] == lod:
		runs[-1] += count
	else:
		runs.append_array([lod, first, first + count])
