extends SceneTree
## Flies low over a package. Prints the milliseconds of each plan and of the terrain's share of each frame, and the
## most bytes that it held.

const TerrainNode := preload("res://addons/cooker_terrain/cooked_terrain.gd")
const FRAMES := 1200
const METRES_A_FRAME := 0.5

var _terrain := TerrainNode.new()
var _started := 0
var _spent := 0


func _initialize() -> void:
	RenderingServer.render_loop_enabled = false
	root.disable_3d = true
	var camera := Camera3D.new()
	root.add_child(camera)
	await process_frame
	var bytes_before := _bytes_held()
	var most_bytes := 0
	_terrain.package_path = OS.get_cmdline_user_args()[0]
	_time_the_terrain()
	var place := _terrain.bounds().get_center()
	var times := {"plan": [], "frame": []}
	for frame in FRAMES:
		place += Vector3(0.8, 0, 0.6) * METRES_A_FRAME
		camera.position = Vector3(place.x, _terrain.height_at(place.x, place.z) + 1.8, place.z)
		if frame == 0:
			await _terrain.settled
		_spent = 0
		await process_frame
		times.plan.append(_terrain._session.streamer.plan_microseconds / 1000.0)
		times.frame.append(_spent / 1000.0)
		if frame % 60 == 0:
			most_bytes = maxi(most_bytes, _bytes_held() - bytes_before)
		OS.delay_msec(10)
	print("ANSWER ", JSON.stringify([times, most_bytes]))
	quit()


## The heap, textures and buffers, after an empty frame in which the renderer catches up.
func _bytes_held() -> int:
	RenderingServer.force_draw(false)
	var textures := RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_TEXTURE_MEM_USED)
	var buffers := RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_BUFFER_MEM_USED)
	return OS.get_static_memory_usage() + textures + buffers


## Signals call back in the order of their connections, and the terrain connects as it enters the tree.
func _time_the_terrain() -> void:
	var start := func() -> void: _started = Time.get_ticks_usec()
	var stop := func() -> void: _spent += Time.get_ticks_usec() - _started
	for tick: Signal in [process_frame, physics_frame]:
		tick.connect(start)
	root.add_child(_terrain)
	for tick: Signal in [process_frame, physics_frame]:
		tick.connect(stop)
