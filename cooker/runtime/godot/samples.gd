@tool
extends RefCounted
## Look-ups in the package's own metres, for any place and from any thread. They do not wait for streaming:
## a chunk that is not among the last few that were used is read on the spot.

@warning_ignore_start("integer_division")

const Format := preload("format.gd")
const Record := preload("record.gd")
const Ring := preload("ring.gd")
const Terrain := preload("terrain.gd")
const Kind := Format.Kind

const HOLE := 127
## Levels are kept until they pass both of these.
const KEPT_BYTES := 2 << 20
const KEPT_LEVELS := 16


## A place on one axis of a grid: its step, counted over the whole terrain, and how far along that it lies.
class Spot:
	var step: int
	var along: float

	## The grid has `steps` a section. The place is clamped to the ground, and a step that straddles the edge ends there.
	func _init(terrain: Terrain, axis: int, place: float, steps: int) -> void:
		var extent := float(terrain.ground_cells[axis] * steps) / terrain.quads[0]
		var at := (place - terrain.origin[axis]) / (terrain.section_size[axis] / steps)
		at = 0.0 if is_nan(at) else clampf(at, 0.0, extent)
		step = mini(int(at), ceili(extent) - 1)
		along = (at - step) / minf(1.0, extent - step)

	## Its column or row in the image of a unit, in which each section has its own copy of its border.
	func texel(sections: int, steps: int) -> int:
		var inside := step % (sections * steps)
		return inside + inside / steps


var _terrain: Terrain
var _components: Ring
## By kind, unit, index and level; the one that was used longest ago comes first.
var _kept: Dictionary[Vector4i, PackedByteArray] = {}
var _kept_bytes := 0
var _lock := Mutex.new()


func _init(terrain: Terrain) -> void:
	_terrain = terrain
	_components = terrain.rings[0]


## Of the device's finest triangles, holes ignored. Where their part is missing, of the root's. NAN after damage.
func height(x: float, z: float) -> float:
	var found := _height_in(_components, _terrain.first_lod, x, z, false)
	var outermost := _terrain.rings[-1]
	for lod in range(outermost.first_lod, _terrain.last_lod + 1):
		if not is_nan(found):
			break
		found = _height_in(outermost, lod, x, z, true)
	return found


## Quads along a section's side in the device's collision; 0 if there is none.
func collision_quads() -> int:
	var lod: int = _terrain.record.collision_lod
	return 0 if lod == Terrain.NONE else _terrain.quads[lod + _terrain.device.collision_index]


## A component's PhysX samples; none if they cannot be had.
func collision(component: int) -> PackedByteArray:
	var side := _components.sections * collision_quads() + 1
	return _whole(Kind.COLLISION, component, _terrain.device.collision_index, side * side * 4)


## Of the physical material of the collision's triangle; "" where there is none.
func material_name(x: float, z: float) -> String:
	var quads := collision_quads()
	if quads == 0 or not (_is_on_ground(0, x) and _is_on_ground(1, z)):
		return ""
	var across := Spot.new(_terrain, 0, x, quads)
	var down := Spot.new(_terrain, 1, z, quads)
	var data := collision(_components.unit_at(across.step / quads, down.step / quads))
	if data.is_empty():
		return ""
	var side := _components.sections * quads
	var sample := across.step % side * (side + 1) + down.step % side
	var number := data[4 * sample + (2 if across.along >= down.along else 3)] & HOLE
	return _terrain.physical_materials[number] if number < _terrain.physical_materials.size() else ""


## From 0 to 1; NAN where its part is missing.
func map(index: int, x: float, z: float) -> float:
	var steps: int = _terrain.maps[index].texels - 1
	var across := Spot.new(_terrain, 0, x, steps)
	var down := Spot.new(_terrain, 1, z, steps)
	var side := _components.sections * (steps + 1)
	var data := _whole(Kind.MAP, _components.unit_at(across.step / steps, down.step / steps), index, side * side)
	if data.is_empty():
		return NAN
	var at := down.texel(_components.sections, steps) * side + across.texel(_components.sections, steps)
	var upper := lerpf(data[at], data[at + 1], across.along)
	return lerpf(upper, lerpf(data[at + side], data[at + side + 1], across.along), down.along) / 255.0


## From 0 in the terrain's shadow to 1. It is 1 without baked light, and where its part is missing.
func sun(x: float, y: float, z: float) -> float:
	var steps: int = _terrain.record.shade_cells
	if steps == 0:
		return 1.0
	var across := Spot.new(_terrain, 0, x, steps)
	var down := Spot.new(_terrain, 1, z, steps)
	var cells := _components.sections * steps
	var row := 4 * (cells + 1)
	var data := _whole(Kind.SHADE, _components.unit_at(across.step / steps, down.step / steps), 0, row * (cells + 1))
	if data.is_empty():
		return 1.0
	var at := down.step % cells * row + 4 * (across.step % cells)
	var upper := lerpf(data.decode_float(at), data.decode_float(at + 4), across.along)
	var lower := lerpf(data.decode_float(at + row), data.decode_float(at + row + 4), across.along)
	return clampf(0.5 + (y - lerpf(upper, lower, down.along)) / (2 * _terrain.record.shade_softness), 0.0, 1.0)


func _is_on_ground(axis: int, place: float) -> bool:
	var cells: float = (place - _terrain.origin[axis]) / _terrain.record.cell_size[axis]
	return cells >= 0 and cells <= _terrain.ground_cells[axis]


func _height_in(ring: Ring, lod: int, x: float, z: float, only_in_root: bool) -> float:
	var quads := _terrain.quads[lod]
	var across := Spot.new(_terrain, 0, x, quads)
	var down := Spot.new(_terrain, 1, z, quads)
	var unit := ring.unit_at(across.step / quads, down.step / quads)
	var data := _heights(ring, unit, lod, only_in_root)
	if data.is_empty():
		return NAN
	var row := 4 * _terrain.side(ring, lod)
	var at := down.texel(ring.sections, quads) * row + 4 * across.texel(ring.sections, quads)
	# A height texture has the high byte first, and a vertex the low byte.
	var high := 0 if ring.number == 0 else 1
	var middle_at := at + (4 if across.along >= down.along else row)
	var first := data[at + high] * 256 + data[at + 1 - high]
	var middle := data[middle_at + high] * 256 + data[middle_at + 1 - high]
	var last := data[at + row + 4 + high] * 256 + data[at + row + 5 - high]
	var rise := maxf(across.along, down.along) * (middle - first)
	return _terrain.metres(first + rise + minf(across.along, down.along) * (last - middle))


func _heights(ring: Ring, unit: int, lod: int, only_in_root: bool) -> PackedByteArray:
	var key := Vector4i(_terrain.heights_kind(ring), unit, 1 if only_in_root else 0, lod)
	var data := _recall(key)
	if data.is_empty():
		var record := _terrain.file.find(key.x, unit, 0, lod)
		if not _terrain.file.expect(record != null, "unit %d lacks LOD %d" % [unit, lod]):
			return data
		if only_in_root and _terrain.file.part_of(record) >= 0:
			return data
		# A height texture's levels lie finest first, and a buffer's coarsest first.
		var start := 0
		for before: int in range(record.first_level, lod) if ring.number == 0 else range(lod + 1, record.next_level):
			start += 4 * _terrain.side(ring, mini(before, _terrain.last_lod)) ** 2
		data = _keep(key, record, start, 4 * _terrain.side(ring, lod) ** 2)
	return data


## The finest level of a component's chain.
func _whole(kind: int, component: int, index: int, bytes: int) -> PackedByteArray:
	var key := Vector4i(kind, component, index, 0)
	var data := _recall(key)
	if data.is_empty():
		var record := _terrain.file.find(kind, component, index, 0)
		if _terrain.file.expect(record != null, "component %d has no %s" % [component, Kind.find_key(kind).to_lower()]):
			data = _keep(key, record, 0, bytes)
	return data


func _recall(key: Vector4i) -> PackedByteArray:
	_lock.lock()
	var data: PackedByteArray = _kept.get(key, PackedByteArray())
	if _kept.erase(key):
		_kept[key] = data
	_lock.unlock()
	return data


func _keep(key: Vector4i, record: Record, start: int, bytes: int) -> PackedByteArray:
	var chunk := PackedByteArray() if _terrain.file.is_missing(record) else _terrain.file.read(record)
	if chunk.is_empty() or not _terrain.file.expect(chunk.size() >= start + bytes, "%s is too short" % record.describe()):
		return PackedByteArray()
	var data := chunk.slice(start, start + bytes)
	_lock.lock()
	if not _kept.has(key):
		_kept[key] = data
		_kept_bytes += bytes
	while _kept_bytes > KEPT_BYTES and _kept.size() > KEPT_LEVELS:
		var oldest: Vector4i = _kept.keys()[0]
		_kept_bytes -= _kept[oldest].size()
		_kept.erase(oldest)
	_lock.unlock()
	return data
