@tool
extends RefCounted
## A package's tables, as one device sees them. Nothing here changes once it is open, so any thread may read it.
##
## Places are in the package's own metres. Use it only if `is_open`; otherwise `file.problem()` says why.

const Format := preload("format.gd")
const PackageFile := preload("package_file.gd")
const Ring := preload("ring.gd")
const Table := preload("table.gd")
const TableChecks := preload("table_checks.gd")
const Kind := Format.Kind

## As a level: coarser than any. As a layer or the collision's LOD: there is none.
const NONE := 255

var is_open := false
var file: PackageFile
## The row of the table `terrain`, and that of the chosen device.
var record: Dictionary
var device: Dictionary
var layers: Array[Dictionary]
var maps: Array[Dictionary]
var physical_materials := PackedStringArray()
var components: Table
## By LOD; null for those that the device does not draw.
var section_tables: Array[Table] = []
var rings: Array[Ring] = []
var first_lod: int
var last_lod: int
## By LOD.
var quads := PackedInt32Array()
var morph_starts := PackedFloat64Array()
var morph_ends := PackedFloat64Array()
var far_distance: float
var sun_direction: Vector3
var section_counts: Vector2i
## The sections that do not lie wholly in the padding.
var ground: Rect2i
## Along x and z: a section's metres, the first vertex's place, and the cells that are not padding.
var section_size := PackedFloat64Array()
var origin := PackedFloat64Array()
var ground_cells := PackedInt32Array()
## The places of the borders between sections.
var x_edges: PackedFloat64Array
var z_edges: PackedFloat64Array


## With no `device_name` it takes the package's first device.
func _init(path: String, device_name: String = "") -> void:
	file = PackageFile.new(path)
	var checks := TableChecks.new(file)
	var rows := file.table(Kind.TERRAIN).rows()
	if not checks.terrain(rows):
		return
	record = rows[0]
	var lods := file.table(Kind.LODS).rows()
	var devices := file.table(Kind.DEVICES).rows()
	var groups := file.table(Kind.RINGS).rows()
	layers = file.table(Kind.LAYERS).rows()
	maps = file.table(Kind.MAPS).rows()
	components = file.table(Kind.COMPONENTS)
	for row in file.table(Kind.PHYSICAL_MATERIALS).rows():
		physical_materials.append(row.name)
	if not (checks.lists(record, lods, devices, groups, layers, maps) and _choose_device(devices, device_name)):
		return
	_measure(lods)
	_make_rings(groups)
	file.expect(components.count == rings[0].counts.x * rings[0].counts.y, "it has a wrong number of components")
	section_tables.resize(last_lod + 1)
	for lod in range(first_lod, last_lod + 1):
		section_tables[lod] = file.table(Kind.SECTIONS, lod)
		file.expect(section_tables[lod].count == section_counts.x * section_counts.y, "it has a wrong number of sections")
	is_open = file.problem().is_empty()


func metres(value: float) -> float:
	return record.height_offset + record.height_scale * value


## The longer side of a cell, in metres.
func cell_metres() -> float:
	return maxf(record.cell_size[0], record.cell_size[1])


func index_count(x: int, z: int, lod: int) -> int:
	var table := section_tables[lod]
	return table.bytes.decode_u32((z * section_counts.x + x) * table.stride + Format.SectionAt.INDEX_COUNT)


## The least and the greatest height value in a rectangle of sections, at any LOD that the device draws.
func value_span(box: Rect2i) -> Vector2i:
	var low := 0xFFFF
	var high := 0
	for table: Table in section_tables.slice(first_lod):
		for z in range(box.position.y, box.end.y):
			var start := z * section_counts.x * table.stride
			for at in range(start + box.position.x * table.stride, start + box.end.x * table.stride, table.stride):
				low = mini(low, table.bytes.decode_u16(at + Format.SectionAt.LOW))
				high = maxi(high, table.bytes.decode_u16(at + Format.SectionAt.HIGH))
	return Vector2i(low, high)


## From a place to the nearest point of a rectangle of sections, on the level and squared.
func level_square(x: float, z: float, box: Rect2i) -> float:
	var dx := maxf(0.0, maxf(x_edges[box.position.x] - x, x - x_edges[box.end.x]))
	var dz := maxf(0.0, maxf(z_edges[box.position.y] - z, z - z_edges[box.end.y]))
	return dx * dx + dz * dz


## A rectangle with all the ground's sections that lie within so many metres of a place, and a few more.
func sections_near(x: float, z: float, radius: float) -> Rect2i:
	var first := Vector2i(x_edges.bsearch(x - radius) - 1, z_edges.bsearch(z - radius) - 1)
	var end := Vector2i(x_edges.bsearch(x + radius, false), z_edges.bsearch(z + radius, false))
	return ground.intersection(Rect2i(first, end - first))


## Vertices along the side of a unit's image.
func side(ring: Ring, lod: int) -> int:
	return ring.sections * (quads[lod] + 1)


func heights_kind(ring: Ring) -> int:
	return Kind.HEIGHT_TEXTURE if ring.number == 0 else Kind.VERTICES


## Whether a component's LODs are a mip chain. Otherwise they are drawn from a sheet.
func heights_halve() -> bool:
	return quads[0] % 2 == 1


## Texels along a section's side at mip 0 of a surface map; 0 if a ring's units have none.
func texels(ring: Ring, kind: int) -> int:
	return ring.normal_texels if kind == Kind.NORMALS else record[Format.TEXEL_FIELDS[kind]]


func any_layer_has(features: int) -> bool:
	return layers.any(func(layer: Dictionary) -> bool: return layer.features & features != 0)


func shades_fully() -> bool:
	return not device.plain_shading and (record.color_tint > 0 or any_layer_has(~0))


## The kind of texture from which the device takes the layers' colours.
func color_kind() -> int:
	return Kind.LAYER_COLOR_HEIGHT if shades_fully() and any_layer_has(Format.Feature.HEIGHT) else Kind.LAYER_COLOR


## The kind that it reads beside the colours.
func surface_kind() -> int:
	return Kind.LAYER_SURFACE if shades_fully() else Kind.LAYER_NORMAL


## The layers that have a texture of that kind, for this device.
func surface_layers() -> PackedInt32Array:
	var numbers := PackedInt32Array()
	for number in 0 if device.plain_shading else layers.size():
		if layers[number].features & Format.Feature.SURFACE if shades_fully() else layers[number].has_normal:
			numbers.append(number)
	return numbers


func _choose_device(devices: Array[Dictionary], name: String) -> bool:
	var names := PackedStringArray(devices.map(func(row: Dictionary) -> String: return row.name))
	var number := names.find(name) if name else 0
	if number < 0:
		file.report('%s has no device "%s". Set `device` to one of: %s.' % [file.path, name, ", ".join(names)])
		return false
	device = devices[number]
	return true


func _measure(lods: Array[Dictionary]) -> void:
	first_lod = device.first_lod
	last_lod = lods.size() - 1
	far_distance = record.far_distance
	sun_direction = Vector3(record.sun_direction[0], record.sun_direction[1], record.sun_direction[2])
	for lod in lods.size():
		quads.append(maxi(1, record.section_quads >> lod))
		morph_starts.append(lods[lod].morph_start)
		morph_ends.append(lods[lod].morph_end)
	for axis in 2:
		section_counts[axis] = record.components[axis] * record.sections
		section_size.append(quads[0] * record.cell_size[axis])
		origin.append(record.origin[axis])
		var vertices: int = record.ground_size[axis]
		ground_cells.append(vertices - 1 if vertices > 0 else section_counts[axis] * quads[0])
		ground.size[axis] = ceili(float(ground_cells[axis]) / quads[0])
	x_edges = _edges(0)
	z_edges = _edges(1)


func _edges(axis: int) -> PackedFloat64Array:
	var edges := PackedFloat64Array()
	for border in section_counts[axis] + 1:
		edges.append(origin[axis] + border * section_size[axis])
	return edges


func _make_rings(groups: Array[Dictionary]) -> void:
	var of_components := {"start": 0.0, "span": 1, "normal_texels": record.normal_texels, "first_lod": first_lod}
	for row: Dictionary in [of_components] + groups:
		var ring := Ring.new(record.sections * row.span, section_counts, quads)
		ring.number = rings.size()
		ring.start = row.start
		ring.normal_texels = row.normal_texels
		ring.first_lod = maxi(row.first_lod, first_lod)
		if ring.number > 0:
			rings[-1].end = ring.start
			ring.first_unit = rings[-1].first_unit + rings[-1].counts.x * rings[-1].counts.y
		rings.append(ring)
