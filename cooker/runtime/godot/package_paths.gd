@tool
extends RefCounted
## Which of a terrain's two packages, `NAME.godot.terrain` and `NAME.godot-mobile.terrain`, a platform takes.

const DESKTOP := ".godot.terrain"
const MOBILE := ".godot-mobile.terrain"


## The one that suits the platform if it exists, or else the other. Any other name stays as it is.
static func choose(path: String, is_mobile: bool) -> String:
	for suffix: String in [DESKTOP, MOBILE]:
		if path.ends_with(suffix):
			for wanted: String in [MOBILE, DESKTOP] if is_mobile else [DESKTOP, MOBILE]:
				if FileAccess.file_exists(path.trim_suffix(suffix) + wanted):
					return path.trim_suffix(suffix) + wanted
	return path


## The one to open here. A desktop takes the phones' if that is the one named, so that one can look at it.
static func to_open(path: String) -> String:
	var is_phone := OS.has_feature("mobile") or OS.has_feature("web_android") or OS.has_feature("web_ios")
	return choose(path, is_phone) if is_phone or not FileAccess.file_exists(path) else path


## All packages in a folder and below it, save where the editor does not look.
static func find_all(folder: String = "res://") -> PackedStringArray:
	var found := PackedStringArray()
	if FileAccess.file_exists(folder.path_join(".gdignore")):
		return found
	for file in DirAccess.get_files_at(folder):
		if file.get_extension() == "terrain":
			found.append(folder.path_join(file))
	for inner in DirAccess.get_directories_at(folder):
		if not inner.begins_with(".") and inner.get_extension() != "parts":
			found.append_array(find_all(folder.path_join(inner)))
	return found
