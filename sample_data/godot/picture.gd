extends SceneTree
## Saves what the demo's walker sees at its start: `godot --path sample_data/godot -s picture.gd -- FILE.jpg`


func _initialize() -> void:
	# A renderer in software would take minutes over the frames that pass while the ground loads.
	RenderingServer.render_loop_enabled = false
	var island: Node = (load("res://island.tscn") as PackedScene).instantiate()
	root.add_child(island)
	island.get_node(^"Caption").hide()
	while not island.get_node(^"Walker").is_on_floor():
		await physics_frame
	await island.get_node(^"Terrain").settled
	RenderingServer.force_draw(false)
	quit(root.get_texture().get_image().save_jpg(OS.get_cmdline_user_args()[0], 0.88))
