@tool
extends RefCounted
## Reads a chain from some level on, as Godot takes it. Any thread may call it.

const Chain := preload("chain.gd")
const Format := preload("format.gd")
const ImageFormats := preload("image_formats.gd")
const Record := preload("record.gd")
const Ring := preload("ring.gd")
const Terrain := preload("terrain.gd")
const Kind := Format.Kind

## A group's vertices lie in a texture this wide, as the shader expects.
const VERTICES_A_ROW := 256

var _terrain: Terrain
var _lacking_formats := ImageFormats.lacking()


func _init(terrain: Terrain) -> void:
	_terrain = terrain


## An image; for layers, an array of images; for indices, each LOD's bytes. Null if a chunk cannot be had.
func decode(chain: Chain, level: int) -> Variant:
	if not chain.layers.is_empty():
		return _layer_images(chain)
	var ring := _terrain.rings[chain.ring_number]
	var records := _terrain.file.chain(chain.kind, chain.unit, chain.index)
	records = records.filter(func(record: Record) -> bool: return record.first_level >= level)
	match chain.kind:
		Kind.INDICES:
			return _indices(records, ring, level)
		Kind.HEIGHT_TEXTURE:
			return _heights(records, level)
		Kind.VERTICES:
			return _vertices(records, ring, level)
	var side := ring.sections * _terrain.texels(ring, chain.kind) >> mini(level, 16)
	return _mipped(records, Vector2i(side, side))


## Where each LOD from `first_lod` on lies in a component's image, as x, y, mip and quads: the shader's u_height_levels.
## LODs that do not halve share one sheet, with the finest at the left and the others in a column beside it.
static func height_levels(terrain: Terrain, first_lod: int) -> Array[Vector4i]:
	var levels: Array[Vector4i] = []
	levels.resize(8)
	var corner := Vector2i.ZERO
	for lod in range(first_lod, terrain.last_lod + 1):
		var side := terrain.side(terrain.rings[0], lod)
		if terrain.heights_halve():
			levels[lod] = Vector4i(0, 0, lod - first_lod, terrain.quads[lod])
		else:
			levels[lod] = Vector4i(corner.x, corner.y, 0, terrain.quads[lod])
			corner += Vector2i(side, 0) if lod == first_lod else Vector2i(0, side)
	return levels


## The chunks end to end, if they come to so many bytes; otherwise none.
func _joined(records: Array[Record], bytes: int) -> PackedByteArray:
	var data := PackedByteArray()
	for record in records:
		bytes -= record.decoded_bytes
	if not _terrain.file.expect(bytes == 0, "%s has a wrong size" % _describe(records)):
		return data
	for record in records:
		var chunk := _terrain.file.read(record)
		if chunk.size() != record.decoded_bytes:
			return PackedByteArray()
		data.append_array(chunk)
	return data


func _mipped(records: Array[Record], size: Vector2i) -> Image:
	var format := records[0].format if records else -1
	var is_texture := ImageFormats.FORMATS.has(format) and size == size.clampi(1, 16384)
	if not _terrain.file.expect(is_texture, "%s is no texture" % _describe(records)):
		return null
	var data := _joined(records, ImageFormats.chain_bytes(format, size.x, size.y))
	if data.is_empty():
		return null
	var image := Image.create_from_data(size.x, size.y, size != Vector2i.ONE, ImageFormats.FORMATS[format], data)
	# Otherwise Godot would do it on the main thread, with a warning for each texture.
	if _lacking_formats.has(format):
		image.decompress()
		image.convert(Image.FORMAT_RGBA8)
	return image


func _layer_images(chain: Chain) -> Variant:
	var images: Array[Image] = []
	for layer in chain.layers:
		var records := _terrain.file.chain(chain.kind, Format.WHOLE_TERRAIN, layer)
		var image := _mipped(records, Vector2i(records[0].width, records[0].height) if records else Vector2i.ZERO)
		if image == null:
			return null
		images.append(image)
		var is_alike := image.get_size() == images[0].get_size() and image.get_format() == images[0].get_format()
		if not _terrain.file.expect(is_alike, "its layers' textures differ in size or format"):
			return null
	return images


func _indices(records: Array[Record], ring: Ring, level: int) -> Variant:
	if not _terrain.file.expect(records.size() == _terrain.last_lod + 1 - level, "it lacks some LODs' indices"):
		return null
	var by_lod: Array[PackedByteArray] = []
	by_lod.resize(level)
	for record in records:
		var all_bytes: int = 6 * (ring.sections * _terrain.quads[by_lod.size()]) ** 2 * _terrain.record.index_bytes
		var fits := record.unit != Format.WHOLE_TERRAIN or record.decoded_bytes == all_bytes
		by_lod.append(_terrain.file.read(record))
		if not _terrain.file.expect(fits, "its indices have a wrong size") or by_lod[-1].size() != record.decoded_bytes:
			return null
	return by_lod


func _vertices(records: Array[Record], ring: Ring, level: int) -> Image:
	records.reverse()
	var count := _vertices_from(ring, level)
	var data := _joined(records, 4 * count)
	if data.is_empty():
		return null
	var rows := ceili(float(count) / VERTICES_A_ROW)
	data.resize(4 * VERTICES_A_ROW * rows)
	return Image.create_from_data(VERTICES_A_ROW, rows, false, Image.FORMAT_RGBA8, data)


func _heights(records: Array[Record], level: int) -> Image:
	var ring := _terrain.rings[0]
	var data := _joined(records, 4 * _vertices_from(ring, level))
	if data.is_empty():
		return null
	return _as_mips(data, level) if _terrain.heights_halve() else _as_sheet(data, level)


## Godot takes only whole mip chains, so the last LOD is halved on down to one texel. Only normals are read from those.
func _as_mips(data: PackedByteArray, level: int) -> Image:
	var side := _terrain.side(_terrain.rings[0], _terrain.last_lod)
	var last := Image.create_from_data(side, side, false, Image.FORMAT_RGBA8, data.slice(-4 * side * side))
	last.generate_mipmaps()
	data.append_array(last.get_data().slice(4 * side * side))
	side = _terrain.side(_terrain.rings[0], level)
	return Image.create_from_data(side, side, true, Image.FORMAT_RGBA8, data)


func _as_sheet(data: PackedByteArray, level: int) -> Image:
	var levels := height_levels(_terrain, level)
	var places: Array[Rect2i] = []
	var whole := Rect2i()
	for lod in range(level, _terrain.last_lod + 1):
		places.append(Rect2i(Vector2i(levels[lod].x, levels[lod].y), Vector2i.ONE * _terrain.side(_terrain.rings[0], lod)))
		whole = whole.merge(places[-1])
	var sheet := Image.create_empty(whole.size.x, whole.size.y, false, Image.FORMAT_RGBA8)
	var start := 0
	for place in places:
		var texels := data.slice(start, start + 4 * place.get_area())
		var image := Image.create_from_data(place.size.x, place.size.y, false, Image.FORMAT_RGBA8, texels)
		sheet.blit_rect(image, Rect2i(Vector2i.ZERO, place.size), place.position)
		start += texels.size()
	return sheet


## Of a LOD and all coarser ones; -1 if there is no such LOD.
func _vertices_from(ring: Ring, lod: int) -> int:
	return ring.first_vertices[lod] + _terrain.side(ring, lod) ** 2 if lod <= _terrain.last_lod else -1


static func _describe(records: Array[Record]) -> String:
	return records[0].describe() if records else "a chunk that it should have"
