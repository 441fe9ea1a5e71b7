extends Node3D
## The script of walk.tscn, a scene for walking on any package: the one that its terrain names, or the one that
## follows `--` on the command line, or else the project's newest.

const PackagePaths := preload("package_paths.gd")
const TerrainNode := preload("cooked_terrain.gd")

const KEYS := "W A S D walk, Shift runs, Space jumps. Click to look around; Escape frees the mouse."
const NO_PACKAGE := "This project has no package yet. Cook one into it: cooker cook HEIGHTMAP -p godot -o PROJECT_FOLDER"
## The Compatibility renderer adds a light with shadows to the rest in sRGB, which makes it far brighter.
const SUN_IN_COMPATIBILITY := 0.3

@onready var _terrain: TerrainNode = $Terrain
@onready var _walker: Node3D = $Walker
@onready var _caption: Label = $Caption


func _ready() -> void:
	if RenderingServer.get_current_rendering_method() == "gl_compatibility" and $Sun.shadow_enabled:
		$Sun.light_energy *= SUN_IN_COMPATIBILITY
	if _terrain.package_path.is_empty():
		var named := OS.get_cmdline_user_args()
		_terrain.package_path = named[0] if named else _newest_package()


func _process(_delta: float) -> void:
	var at := _walker.global_position
	if _terrain.package_path.is_empty():
		_caption.text = NO_PACKAGE
	elif _terrain.problem():
		_caption.text = _terrain.problem()
	else:
		_caption.text = "%s\nx %.0f, z %.0f, %.0f m high; %s" % [KEYS, at.x, at.z, at.y, _terrain.material_at(at.x, at.z)]


## Godot's own come before those of other profiles, which can only give a message.
func _newest_package() -> String:
	var ranked := []
	for path in PackagePaths.find_all():
		var is_godots := path.ends_with(PackagePaths.DESKTOP) or path.ends_with(PackagePaths.MOBILE)
		ranked.append([is_godots, FileAccess.get_modified_time(path), path])
	ranked.sort()
	return PackagePaths.choose(ranked[-1][2], false) if ranked else ""
