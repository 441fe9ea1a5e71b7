@tool
class_name CookedTerrainFormatLoader
extends ResourceFormatLoader
## Shows packages in the editor's file dock. The editor makes one of these whenever it starts, so this also starts
## the plugin that exports packages, and there is nothing to switch on.

const PLUGIN_NAME := "CookedTerrainPlugin"


func _init() -> void:
	if not Engine.is_editor_hint():
		return
	var start := _start_plugin.bind((get_script() as Script).resource_path.get_base_dir())
	# An export of a fresh checkout follows the scan that finds this script at once, before any deferred call.
	if _is_editor_running():
		start.call()
	else:
		start.call_deferred()


static func _is_editor_running() -> bool:
	var tree := Engine.get_main_loop() as SceneTree
	if tree == null or OS.get_thread_caller_id() != OS.get_main_thread_id():
		return false
	return tree.root.get_children().any(func(node: Node) -> bool: return node.is_class("EditorNode") and node.is_node_ready())


static func _start_plugin(folder: String) -> void:
	var root := (Engine.get_main_loop() as SceneTree).root
	if not root.has_node(PLUGIN_NAME):
		# Loaded only here, since an exported game lacks the editor's classes.
		var plugin: Node = (load(folder.path_join("editor_plugin.gd")) as GDScript).new()
		plugin.name = PLUGIN_NAME
		root.add_child(plugin)


func _get_recognized_extensions() -> PackedStringArray:
	return ["terrain"]


func _handles_type(type: StringName) -> bool:
	return type == &"Resource"


func _get_resource_type(path: String) -> String:
	return "Resource" if path.get_extension() == "terrain" else ""


## Having this keeps the editor from writing a .uid file beside each package.
func _get_resource_uid(_path: String) -> int:
	return ResourceUID.INVALID_ID


## A package streams through a CookedTerrain, so as a resource it holds nothing.
func _load(_path: String, _original_path: String, _use_sub_threads: bool, _cache_mode: int) -> Variant:
	return Resource.new()
