extends SceneTree
## Saves a picture of the demo's start: `godot --path sample_data/godot -s picture.gd -- FILE.jpg`

## Enough for the walker to land, and for the sky's and the sea's noise to be made.
const STEPS := 120


func _initialize() -> void:
	# A renderer in software would take minutes over the frames that pass while the ground loads.
	RenderingServer.render_loop_enabled = false
	root.disable_3d = true
	var island: Node = (load("res://island.tscn") as PackedScene).instantiate()
	root.add_child(island)
	island.get_node(^"Caption").hide()
	var walker := island.get_node(^"Walker")
	walker.camera_distance = 10.5
	walker.boom.rotation_degrees = Vector3(-9, -6, 0)
	walker.camera.fov = 50
	for _step in STEPS:
		await physics_frame
	walker.camera.global_rotation_degrees = Vector3(2, 19, 0)
	await island.get_node(^"Terrain").settled
	var hiker := walker.get_node(^"Hiker")
	hiker.set_process(false)
	hiker.rotation_degrees.y = 25
	hiker.stride(0.36)
	await process_frame
	root.disable_3d = false
	RenderingServer.force_draw(false)
	quit(root.get_texture().get_image().save_jpg(OS.get_cmdline_user_args()[0], 0.9))
