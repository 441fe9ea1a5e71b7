@tool
extends RefCounted
## A material for each unit, with its variant of the shader. The cooker's docs/shaders.md explains the uniforms.
## Only the camera's place and the morph ranges change from frame to frame, and all materials read those from one
## small texture.

const Decoder := preload("decoder.gd")
const Format := preload("format.gd")
const Frame := preload("frame.gd")
const Planner := preload("planner.gd")
const Terrain := preload("terrain.gd")
const Unit := preload("unit.gd")
const SHADER := preload("terrain.gdshaderinc")
const Kind := Format.Kind

const MAP_UNIFORMS: Dictionary[int, StringName] = {
	Kind.NORMALS: &"u_normals", Kind.LIGHT: &"u_light", Kind.FAR_COLOR: &"u_far_color"
}
## After so many, the patches of a detiled layer recur.
const DETILE_REPEATS := 1024
const MOST_LODS := 8
## The side of the texture that stands in for a layer's when no layer has one.
const PLAIN_TEXELS := 4

var grain := 0.0
var _terrain: Terrain
var _planner: Planner
## By whether it is for groups, and whether it is far.
var _shaders: Dictionary[Array, Shader] = {}
var _frame_texture: ImageTexture
## For a component of one layer, which has no weights: all of it in the first channel.
var _full_weights: ImageTexture


func _init(terrain: Terrain, planner: Planner) -> void:
	_terrain = terrain
	_planner = planner
	_frame_texture = ImageTexture.create_from_image(Image.create_empty(MOST_LODS + 1, 1, false, Image.FORMAT_RGBAF))
	_full_weights = ImageTexture.create_from_image(Image.create_from_data(1, 1, false, Image.FORMAT_RGBA8, [255, 0, 0, 0]))
	# Asking for a shader's RID starts its compilation, which is better done now than in the middle of a game.
	var has_far_field := terrain.far_distance > 0
	_shader(false, false).get_rid()
	if has_far_field and terrain.far_distance < terrain.rings[0].end:
		_shader(false, true).get_rid()
	if terrain.rings.size() > 1:
		_shader(true, has_far_field).get_rid()


func show_frame(frame: Frame) -> void:
	var image := Image.create_empty(MOST_LODS + 1, 1, false, Image.FORMAT_RGBAF)
	var camera := frame.distances
	image.set_pixel(MOST_LODS, 0, Color(camera.x - _terrain.origin[0], camera.altitude, camera.z - _terrain.origin[1]))
	for lod in frame.morph_ends.size():
		image.set_pixel(lod, 0, Color(frame.morph_starts[lod], frame.morph_ends[lod], 0))
	_frame_texture.update(image)


func make(unit: Unit, is_far: bool) -> ShaderMaterial:
	var material := ShaderMaterial.new()
	material.shader = _shader(unit.ring.number > 0, is_far)
	var record := _terrain.record
	var ground := Vector2(_terrain.ground_cells[0], _terrain.ground_cells[1])
	var last := Vector2(_terrain.ground.size - Vector2i.ONE)
	var rest := (ground - last * _terrain.quads[0]) / _terrain.quads[0]
	var uniforms := {
		&"u_frame": _frame_texture,
		&"u_quads": _terrain.quads[0],
		&"u_last_lod": _terrain.last_lod,
		&"u_first_vertices": unit.ring.first_vertices,
		&"u_sections": float(unit.ring.sections),
		&"u_first_section": Vector2(unit.box.position),
		&"u_section_size": Vector2(_terrain.section_size[0], _terrain.section_size[1]),
		&"u_height_metres": Vector2(record.height_scale, record.height_offset),
		&"u_height_span": Vector2(_planner.value_span),
		&"u_extent": Vector4(last.x, last.y, rest.x, rest.y),
		&"u_far_distance": _terrain.far_distance,
		&"u_grain": grain,
		&"u_sun_direction": _terrain.sun_direction,
	}
	if not is_far and not _terrain.layers.is_empty():
		uniforms.merge(_layer_uniforms(unit))
	for name: StringName in uniforms:
		material.set_shader_parameter(name, uniforms[name])
	set_textures(material, unit)
	return material


## Call it again whenever one of the unit's textures has been replaced.
func set_textures(material: ShaderMaterial, unit: Unit) -> void:
	var weights: Array[Texture2D] = []
	for chain in unit.weights:
		weights.append(chain.content)
	material.set_shader_parameter(&"u_weights", weights if weights else [_full_weights])
	var maps: Dictionary[int, Texture2D] = {}
	for kind in unit.maps:
		maps[kind] = unit.maps[kind].content
		material.set_shader_parameter(MAP_UNIFORMS[kind], maps[kind])
	var read: Array[Texture2D] = [
		maps.get(Kind.NORMALS, unit.heights.content),
		weights[0] if weights else null,
		maps.get(Kind.LIGHT),
		maps.get(Kind.FAR_COLOR),
	]
	var texels := Vector4.ONE
	for place in read.size():
		if read[place]:
			texels[place] = maxf(1.0, float(read[place].get_width()) / unit.ring.sections)
	material.set_shader_parameter(&"u_map_texels", texels)
	if unit.ring.number > 0:
		material.set_shader_parameter(&"u_vertices", unit.heights.content)
		return
	var levels := PackedInt32Array()
	for level in Decoder.height_levels(_terrain, unit.heights.held):
		levels.append_array([level.x, level.y, level.z, level.w])
	material.set_shader_parameter(&"u_heights", unit.heights.content)
	material.set_shader_parameter(&"u_height_levels", levels)
	material.set_shader_parameter(&"u_height_lods", Vector2i(unit.heights.held, _terrain.last_lod))


func _shader(is_group: bool, is_far: bool) -> Shader:
	if not _shaders.has([is_group, is_far]):
		var code := "shader_type spatial;\n"
		var options := _options(is_group, is_far)
		for name in options:
			if options[name]:
				code += "#define TERRAIN_%s\n" % name
		var shader := Shader.new()
		shader.code = code + '#include "%s"\n' % SHADER.resource_path
		_shaders[[is_group, is_far]] = shader
	return _shaders[[is_group, is_far]]


func _options(is_group: bool, is_far: bool) -> Dictionary[String, bool]:
	var record := _terrain.record
	var has_layers := not is_far and not _terrain.layers.is_empty()
	var is_full := has_layers and _terrain.shades_fully()
	return {
		"EXTENT": true,
		"HEIGHT_MIPS": not is_group and _terrain.heights_halve(),
		"HEIGHT_SHEET": not is_group and not _terrain.heights_halve(),
		"NORMAL_MAP": not is_group and record.normal_texels > 0,
		"LIGHT": record.light_texels > 0,
		"FAR": not has_layers and record.color_texels > 0,
		"FADE": has_layers and _terrain.far_distance > 0,
		"WEIGHTS": has_layers,
		"DETAIL_NORMALS": has_layers and not is_full and _planner.holdings.layer_surfaces != null,
		"FULL_SHADING": is_full,
		"TRIPLANAR": is_full and _terrain.any_layer_has(Format.Feature.TRIPLANAR),
		"DETILE": is_full and _terrain.any_layer_has(Format.Feature.DETILE),
		"TINT": is_full and record.color_tint > 0,
		"GRAIN": not is_group and not is_far and not _has_textures(),
	}


func _has_textures() -> bool:
	var records := _terrain.file.chain(_terrain.color_kind())
	return not records.is_empty() and records[0].width > PLAIN_TEXELS


## Layers' coordinates count from the unit's corner, so they are precise however large the world is.
func _layer_uniforms(unit: Unit) -> Dictionary:
	var holdings := _planner.holdings
	var uv := PackedVector3Array()
	var repeats := PackedVector4Array()
	var features := PackedVector2Array()
	var slices := PackedVector2Array()
	var tints := PackedVector3Array()
	for number in _slot_layers(unit):
		var layer := _terrain.layers[number]
		var u: float = unit.box.position.x * _terrain.section_size[0] * layer.uv_scale
		var v: float = unit.box.position.y * _terrain.section_size[1] * layer.uv_scale
		uv.append(Vector3(u - roundf(u), v - roundf(v), layer.uv_scale))
		repeats.append(Vector4(roundi(u) % DETILE_REPEATS, 0, roundi(v) % DETILE_REPEATS, 0))
		features.append(Vector2(layer.features, layer.height_grain))
		slices.append(Vector2(number, holdings.layer_surfaces.layers.find(number) if holdings.layer_surfaces else -1))
		tints.append(Vector3(layer.tint[0], layer.tint[1], layer.tint[2]))
	var surfaces: Texture2DArray = holdings.layer_surfaces.content if holdings.layer_surfaces else null
	return {
		&"u_slot_count": uv.size(),
		&"u_pass_slots": Vector2i(0, uv.size()),
		&"u_layer_uv": uv,
		&"u_layer_repeats": repeats,
		&"u_layer_features": features,
		&"u_layer_slices": slices,
		&"u_tints": tints,
		&"u_color_tint": _terrain.record.color_tint,
		&"u_layer_colors": holdings.layer_colors.content,
		&"u_layer_surfaces": surfaces,
		&"u_layer_normals": surfaces,
	}


## An empty slot has no weight, so any layer may fill it.
func _slot_layers(unit: Unit) -> PackedByteArray:
	var present := 0
	while present < _terrain.layers.size() - 1 and unit.layer_mask & (1 << present) == 0:
		present += 1
	if unit.weights.is_empty():
		return PackedByteArray([present])
	var layers := unit.slots.slice(0, 4 * unit.weights.size())
	for slot in layers.size():
		if layers[slot] >= _terrain.layers.size():
			layers[slot] = present
	return layers
