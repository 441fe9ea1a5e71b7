@tool
extends EditorExportPlugin
## Puts into an exported game the packages that suit its platform, with their parts, and no others.

const PackagePaths := preload("package_paths.gd")
const Terrain := preload("terrain.gd")

const SELECTIVE: Array[int] = [EditorExportPreset.EXPORT_SELECTED_SCENES, EditorExportPreset.EXPORT_SELECTED_RESOURCES]


func _get_name() -> String:
	return "CookedTerrain"


func _export_begin(features: PackedStringArray, _is_debug: bool, _path: String, _flags: int) -> void:
	for path in PackagePaths.find_all():
		var for_phones := path == PackagePaths.choose(path, true)
		var for_desktops := path == PackagePaths.choose(path, false)
		# A page may be opened on either.
		var suits := features.has("web") or (for_phones if features.has("mobile") else for_desktops)
		if suits and not _is_excluded(path):
			_add_package(path)
	# Godot does not count what a script preloads among a scene's resources.
	if get_export_preset().get_export_filter() in SELECTIVE:
		var folder := (get_script() as Script).resource_path.get_base_dir()
		for file in DirAccess.get_files_at(folder):
			if file.get_extension() in ["gd", "gdshaderinc"]:
				_add(folder.path_join(file))


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	if path.get_extension() == "terrain" or path.match("*.parts/*.chunks"):
		skip()


func _add_package(path: String) -> void:
	var terrain := Terrain.new(path)
	if not terrain.is_open:
		var message := "%s It is left out of the game." % terrain.file.problem()
		get_export_platform().add_message(EditorExportPlatform.EXPORT_MESSAGE_WARNING, "Terrain", message)
		return
	_add(path)
	for part in terrain.file.missing.size():
		if terrain.file.missing[part] == 0 and not _is_excluded(terrain.file.part_path(part)):
			_add(terrain.file.part_path(part))


func _add(path: String) -> void:
	add_file(path, FileAccess.get_file_as_bytes(path), false)


func _is_excluded(path: String) -> bool:
	var preset := get_export_preset()
	for pattern in preset.get_exclude_filter().split(",", false):
		if path.matchn(pattern.strip_edges()) or path.trim_prefix("res://").matchn(pattern.strip_edges()):
			return true
	match preset.get_export_filter():
		EditorExportPreset.EXCLUDE_SELECTED_RESOURCES:
			return preset.has_export_file(path)
		EditorExportPreset.EXPORT_CUSTOMIZED:
			return preset.get_file_export_mode(path) == EditorExportPreset.MODE_FILE_REMOVE
	return false
