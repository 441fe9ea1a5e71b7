@tool
extends RefCounted
## The distances from one camera to the sections, by rule 2 of "Drawing" in the cooker's docs/format.md.
## The arithmetic keeps that rule's order, so that `cooker stat` agrees on every section.

const Terrain := preload("terrain.gd")

var x: float
var z: float
var altitude: float
var _terrain: Terrain
## The column of sections that is nearest, and the squares along x to those from it on and to those before it.
var _column: int
var _right := PackedFloat64Array()
var _left := PackedFloat64Array()


func _init(terrain: Terrain, camera_x: float, camera_z: float, camera_altitude: float) -> void:
	_terrain = terrain
	x = camera_x
	z = camera_z
	altitude = camera_altitude
	var edges := terrain.x_edges
	_column = clampi(edges.bsearch(x, false) - 1, 0, terrain.ground.size.x)
	for column in range(_column, terrain.ground.size.x):
		var dx := maxf(0.0, edges[column] - x)
		_right.append(dx * dx)
	for column in range(_column, 0, -1):
		_left.append((x - edges[column]) * (x - edges[column]))


## Squared, to the nearest point of a rectangle of sections.
func square(box: Rect2i) -> float:
	return _terrain.level_square(x, z, box) + altitude * altitude


## For each row of the ground's sections: the first whose squared distance is under `limit`, and the one past the last.
func spans_under(limit: float) -> PackedInt32Array:
	var edges := _terrain.z_edges
	var above := altitude * altitude
	var spans := PackedInt32Array()
	spans.resize(2 * _terrain.ground.size.y)
	spans.fill(_column)
	var near := _terrain.sections_near(x, z, sqrt(limit) * 1.001)
	for row in range(near.position.y, near.end.y):
		var dz := maxf(0.0, maxf(edges[row] - z, z - edges[row + 1]))
		spans[2 * row] -= _count_under(_left, dz * dz, above, limit)
		spans[2 * row + 1] += _count_under(_right, dz * dz, above, limit)
	return spans


## The search subtracts where the rule adds, which may round the other way, so its answer is put right.
static func _count_under(squares: PackedFloat64Array, down: float, above: float, limit: float) -> int:
	var count := squares.bsearch(limit - above - down)
	while count > 0 and squares[count - 1] + down + above >= limit:
		count -= 1
	while count < squares.size() and squares[count] + down + above < limit:
		count += 1
	return count
