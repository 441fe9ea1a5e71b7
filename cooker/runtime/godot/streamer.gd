@tool
extends RefCounted
## Takes turns with the planner's thread. In its turn it shows the last plan, takes in what has been loaded, and
## starts the next plan. It never waits for a thread, and stops for the frame when its time is up.

const Chain := preload("chain.gd")
const Drawing := preload("drawing.gd")
const Loader := preload("loader.gd")
const Planner := preload("planner.gd")
const Samples := preload("samples.gd")
const Terrain := preload("terrain.gd")
const NONE := Terrain.NONE

## The plan that is shown serves a camera that has moved on by this much, since chunks are fetched ahead.
const CELLS_OF_LAG := 2

var drawing: Drawing
## Of the last plan.
var plan_microseconds := 0
var _terrain: Terrain
var _planner: Planner
var _loader: Loader
var _task := -1
var _planned_for := Vector3.INF
var _shown_for := Vector3.INF
## Whether the plan that is shown had all that it wanted.
var _is_complete := false
var _has_new_plan := false
var _parts_have_changed := false


func _init(terrain: Terrain, samples: Samples) -> void:
	_terrain = terrain
	_planner = Planner.new(terrain, samples)
	_loader = Loader.new(terrain)
	drawing = Drawing.new(terrain, _planner)


## `deadline` is in the microseconds of `Time.get_ticks_usec`.
func update(camera: Vector3, deadline: int) -> void:
	_loader.keep_working()
	if _task >= 0:
		if not WorkerThreadPool.is_task_completed(_task):
			return
		_end_task()
	if _has_new_plan:
		if not drawing.prepare(deadline):
			return
		_show_plan()
	_take_loads(deadline)
	if _parts_have_changed:
		_parts_have_changed = false
		_planner.holdings.look_at_parts()
		_planner.has_changed = true
	if _planner.has_changed or camera != _planned_for:
		_planned_for = camera
		_has_new_plan = true
		_task = WorkerThreadPool.add_task(_planner.plan.bind(camera), true, "Plan terrain")


func is_settled(camera: Vector3) -> bool:
	return _is_complete and camera.distance_to(_shown_for) <= CELLS_OF_LAG * _terrain.cell_metres()


func note_parts_changed() -> void:
	_parts_have_changed = true
	_is_complete = false


func close() -> void:
	_end_task()
	_loader.stop()
	drawing.close()


func _end_task() -> void:
	if _task >= 0:
		WorkerThreadPool.wait_for_task_completion(_task)
		_task = -1


func _show_plan() -> void:
	drawing.show()
	plan_microseconds = _planner.microseconds
	_planner.has_changed = false
	_has_new_plan = false
	_shown_for = _planned_for
	for chain in _planner.work:
		if chain.target() == NONE:
			_planner.holdings.hold(chain, NONE, null)
	_is_complete = _planner.holdings.unsettled.is_empty() and not _parts_have_changed
	_loader.want(_planner.work)
	_loader.keep_working()


func _take_loads(deadline: int) -> void:
	var one := _loader.take()
	while one:
		_planner.has_changed = true
		if one.content == null:
			_note_failure(one.chain)
		# The camera may have moved on since: away from all of it, or back to levels that this one lacks.
		elif one.chain.kept != NONE and one.level <= one.chain.usable():
			var content: Variant = ImageTexture.create_from_image(one.content) if one.content is Image else one.content
			_planner.holdings.hold(one.chain, one.level, content)
			drawing.note_new_content(one.chain)
		one = _loader.take() if Time.get_ticks_usec() < deadline else null


## Either a part has gone, or the chain is damaged. Both ways, other units stand in.
func _note_failure(chain: Chain) -> void:
	var best_before := chain.best
	for record in _terrain.file.chain(chain.kind, chain.unit, chain.index):
		var part := _terrain.file.part_of(record)
		if part >= 0:
			_terrain.file.look_for_part(part)
	chain.look_at_parts(_terrain)
	chain.is_broken = chain.best == best_before and not _terrain.file.problem().is_empty()
	note_parts_changed()
