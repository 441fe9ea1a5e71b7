extends SceneTree
## Calls its own methods as lines of JSON on the standard input ask, and prints their answers. Between two calls the
## engine stands still. It draws only when it is asked for a picture.

const TerrainNode := preload("res://addons/cooker_terrain/cooked_terrain.gd")
const Probes := preload("probes.gd")

var view := SubViewport.new()
var camera := Camera3D.new()
var sun := DirectionalLight3D.new()
var environment := Environment.new()
var terrain: TerrainNode
var probes := Probes.new()
var failures: Array[String] = []
var times_settled := 0


func _initialize() -> void:
	RenderingServer.render_loop_enabled = false
	view.render_target_update_mode = SubViewport.UPDATE_DISABLED
	view.anisotropic_filtering_level = Viewport.ANISOTROPY_DISABLED
	environment.background_mode = Environment.BG_COLOR
	environment.background_color = Color.MAGENTA
	environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	environment.reflected_light_source = Environment.REFLECTION_SOURCE_DISABLED
	camera.environment = environment
	camera.near = 0.2
	camera.far = 20000
	for node: Node in [camera, sun, probes]:
		view.add_child(node)
	root.add_child(view)
	await process_frame
	var line := OS.read_string_from_stdin(1 << 24)
	while line:
		var asked: Array = JSON.parse_string(line)
		var target: Object = self if has_method(asked[0]) else probes
		var answer: Variant = await target.callv(asked[0], asked[1])
		print("ANSWER ", JSON.stringify(answer, "", false, true))
		line = OS.read_string_from_stdin(1 << 24)
	quit()


## Leaves the processor to the worker threads.
func _process(_delta: float) -> bool:
	OS.delay_msec(2)
	return false


## Properties are in Godot's own text form.
func open(path: String, properties: Dictionary) -> String:
	close()
	terrain = TerrainNode.new()
	terrain.package_path = path
	terrain.sun = sun
	change("terrain", properties)
	terrain.failed.connect(failures.append)
	terrain.settled.connect(func() -> void: times_settled += 1)
	view.add_child(terrain)
	probes.terrain = terrain
	return terrain.problem()


func close() -> void:
	failures.clear()
	if is_instance_valid(terrain):
		terrain.free()
	camera.make_current()


func change(member: String, properties: Dictionary) -> void:
	for name: String in properties:
		(get(member) as Object).set(name, str_to_var(properties[name]))


func place_camera(position: Array, target: Array, fov: float) -> void:
	camera.fov = fov
	camera.look_at_from_position(Probes.vector(position), Probes.vector(target))


## Waits for one of the two signals, and gives the failures.
func settle() -> Array[String]:
	var has_settled := [false]
	var note := func() -> void: has_settled[0] = true
	terrain.settled.connect(note, CONNECT_ONE_SHOT)
	while not has_settled[0] and failures.is_empty():
		await process_frame
	if terrain.settled.is_connected(note):
		terrain.settled.disconnect(note)
	# `settled` allows for a plan that lags a little, and the tests compare exactly.
	while failures.is_empty() and not (terrain.is_settled() and _shows_plan_for_camera()):
		await process_frame
	return failures


func _shows_plan_for_camera() -> bool:
	return terrain._session.streamer._shown_for == terrain._camera_places()[0]


## Gives how often `settled` was sent in them.
func pass_frames(count: int) -> int:
	var before := times_settled
	for _frame in count:
		await process_frame
	return times_settled - before


## Waits until the package's new ground shows at a place, and has settled.
func wait_for_height(x: float, z: float, height: float) -> void:
	while not absf(terrain.height_at(x, z) - height) < 0.01:
		await process_frame
	failures.clear()
	await settle()


func picture(width: int, height: int) -> Dictionary:
	view.size = Vector2i(width, height)
	camera.force_update_transform()
	sun.force_update_transform()
	_draw()
	var image := view.get_texture().get_image()
	image.convert(Image.FORMAT_RGB8)
	return {
		"rgb": Marshalls.raw_to_base64(image.get_data()),
		"draw_calls": view.get_render_info(Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_DRAW_CALLS_IN_FRAME),
	}


func memory() -> Dictionary:
	# An empty frame, in which the renderer catches up.
	view.size = Vector2i(2, 2)
	camera.cull_mask = 0
	_draw()
	camera.cull_mask = 1
	var textures := RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_TEXTURE_MEM_USED)
	var buffers := RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_BUFFER_MEM_USED)
	return {"heap": OS.get_static_memory_usage(), "textures": textures, "buffers": buffers}


## Puts a node of one of Godot's classes into the scene, or with no class takes the last away.
func add_extra(type: String, properties: Dictionary) -> void:
	if view.has_node(^"Extra"):
		view.get_node(^"Extra").free()
	if type:
		var extra: Node3D = ClassDB.instantiate(type)
		extra.name = &"Extra"
		for name: String in properties:
			extra.set(name, str_to_var(properties[name]))
		view.add_child(extra)
		await process_frame


## With Vulkan, Godot also draws whenever it has something to free. This keeps the view out of those frames.
func _draw() -> void:
	view.render_target_update_mode = SubViewport.UPDATE_ONCE
	RenderingServer.force_draw(false)
