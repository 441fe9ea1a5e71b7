@tool
extends RefCounted
## The units of one size: the components for ring 0, and groups for the others.

@warning_ignore_start("integer_division")

var number := 0
## The metres from the camera between which it draws.
var start := 0.0
var end := INF
## Sections along a unit's side.
var sections: int
## Units along x and z.
var counts: Vector2i
var first_unit := 0
## The finest that the device draws its units at.
var first_lod: int
var normal_texels: int
## Of each LOD in a unit's buffer, which starts with the coarsest.
var first_vertices := PackedInt32Array()
var _section_counts: Vector2i


## `quads` has each LOD's quads along a section's side.
func _init(unit_sections: int, section_counts: Vector2i, quads: PackedInt32Array) -> void:
	sections = unit_sections
	_section_counts = section_counts
	counts = (section_counts + Vector2i.ONE * (sections - 1)) / sections
	first_vertices.resize(quads.size())
	for lod in range(quads.size() - 1, 0, -1):
		first_vertices[lod - 1] = first_vertices[lod] + (sections * (quads[lod] + 1)) ** 2


## The unit that holds a section.
func unit_at(x: int, z: int) -> int:
	return first_unit + z / sections * counts.x + x / sections


## In sections. A unit at the rim ends with the terrain's last section.
func box(unit: int) -> Rect2i:
	var corner := Vector2i((unit - first_unit) % counts.x, (unit - first_unit) / counts.x) * sections
	return Rect2i(corner, (_section_counts - corner).mini(sections))


## The units that overlap a rectangle of sections, which lies within the terrain.
func units_in(area: Rect2i) -> PackedInt32Array:
	var units := PackedInt32Array()
	if area.has_area():
		var first := area.position / sections
		var last := (area.end - Vector2i.ONE) / sections
		for z in range(first.y, last.y + 1):
			for x in range(first.x, last.x + 1):
				units.append(first_unit + z * counts.x + x)
	return units
