@tool
extends RefCounted
## Checks the tables on opening: that the add-on can draw such a package, and that no number in them can mislead it.
## Each check reports to the file, and returns whether all is well so far. Chunks are checked as they are read.

const Format := preload("format.gd")
const Images := preload("image_formats.gd")
const PackageFile := preload("package_file.gd")
const Kind := Format.Kind

const MOST_LODS := 8
const MOST_CELLS := 32768
const MOST_UNIT_SECTIONS := 256
const NO_COLLISION := 255

var _file: PackageFile


func _init(file: PackageFile) -> void:
	_file = file


func terrain(rows: Array[Dictionary]) -> bool:
	if not _file.expect(rows.size() == 1, "it has no terrain record"):
		return false
	var row := rows[0]
	_check_finite("terrain", rows)
	_within("terrain", row, "section_quads", 7, 255)
	_check("terrain", row, "section_quads", _is_power(row.section_quads) or _is_power(row.section_quads + 1))
	_check("terrain", row, "sections", _is_power(row.sections) and row.sections <= 32)
	_within("terrain", row, "lod_count", 1, MOST_LODS)
	_check("terrain", row, "lod_count", row.section_quads >> clampi(row.lod_count - 1, 0, MOST_LODS) > 0)
	_check("terrain", row, "height_scale", row.height_scale > 0)
	_check("terrain", row, "far_distance", row.far_distance >= 0)
	_check("terrain", row, "index_bytes", row.index_bytes in [2, 4])
	_check("terrain", row, "shade_softness", row.shade_cells == 0 or row.shade_softness > 0)
	for axis in 2:
		var cells: int = row.components[axis] * row.sections * row.section_quads
		_check("terrain", row, "components", cells > 0 and cells <= MOST_CELLS)
		_check("terrain", row, "cell_size", row.cell_size[axis] > 0)
		_check("terrain", row, "ground_size", row.ground_size[axis] != 1 and row.ground_size[axis] <= cells + 1)
	_check_drawable(row)
	return _file.problem().is_empty()


func lists(
	record: Dictionary,
	lods: Array[Dictionary],
	devices: Array[Dictionary],
	rings: Array[Dictionary],
	layers: Array[Dictionary],
	maps: Array[Dictionary],
) -> bool:
	_file.expect(lods.size() == record.lod_count, "it has a wrong number of LODs")
	_file.expect(not devices.is_empty(), "it has no device")
	var has_layers: bool = record.material != Format.MaterialMode.NONE
	_file.expect(layers.size() <= 64 and layers.is_empty() != has_layers, "it has a wrong number of layers")
	_file.expect(rings.is_empty() or not has_layers or record.far_distance > 0, "it has groups but no far field")
	_check_finite("lods", lods)
	_check_finite("rings", rings)
	_check_finite("layers", layers)
	for device in devices:
		_within("devices", device, "first_lod", record.first_lod, record.lod_count - 1)
		if record.collision_lod != NO_COLLISION:
			_within("devices", device, "collision_index", 0, record.lod_count - 1 - record.collision_lod)
	var before := {"start": 0.0, "span": 1}
	for ring in rings:
		_check("rings", ring, "start", ring.start >= before.start)
		_check("rings", ring, "span", _is_power(ring.span) and ring.span > before.span)
		_check("rings", ring, "span", ring.span * record.sections <= MOST_UNIT_SECTIONS)
		_check("rings", ring, "normal_texels", _is_power(ring.normal_texels))
		_within("rings", ring, "first_lod", record.first_lod, record.lod_count - 1)
		before = ring
	for map in maps:
		_check("maps", map, "texels", _is_power(map.texels) and map.texels >= 2)
	return _file.problem().is_empty()


## The first component and the first layer stand for all, since one profile has cooked them.
func _check_drawable(row: Dictionary) -> void:
	if row.geometry != Format.Geometry.TEXTURES:
		_file.refuse("its geometry is vertex buffers, and the add-on draws from vertex textures")
	if row.material > Format.MaterialMode.WEIGHTS:
		_file.refuse('its material is not "weights"')
	for record in _file.chain(Kind.HEIGHT_TEXTURE, 0) + _file.chain(Kind.COLLISION, 0) + _file.chain(Kind.GRID):
		if record.filter != Format.Filter.PLAIN and not PackageFile.CODECS.has(record.filter):
			_file.refuse("it has the predicted filter, which GDScript is too slow to undo")
	for record in _file.chain(Kind.LAYER_COLOR) + _file.chain(Kind.FAR_COLOR, 0):
		if not Images.FORMATS.has(record.format):
			_file.refuse("Godot lacks its colour format, %s" % str(Format.Encoding.find_key(record.format)).to_lower())


func _check(table: String, row: Dictionary, field: String, holds: bool) -> void:
	if not holds:
		_file.expect(false, "in its table `%s`, %s cannot be %s" % [table, field, row[field]])


func _within(table: String, row: Dictionary, field: String, low: int, high: int) -> void:
	_check(table, row, field, row[field] >= low and row[field] <= high)


func _check_finite(table: String, rows: Array[Dictionary]) -> void:
	for row in rows:
		for field: String in row:
			for value: Variant in row[field] if row[field] is Array else [row[field]]:
				_check(table, row, field, not value is float or is_finite(value))


static func _is_power(number: int) -> bool:
	return number > 0 and number & (number - 1) == 0
