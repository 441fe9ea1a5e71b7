@tool
extends RefCounted
## Decodes chains on worker threads, which work through a list at their own pace whatever the frame rate.

const Chain := preload("chain.gd")
const Decoder := preload("decoder.gd")
const Terrain := preload("terrain.gd")

const THREADS := 2


class Load:
	var chain: Chain
	var level: int
	## As `Decoder.decode` gives it, save that layers are a texture already.
	var content: Variant


var _decoder: Decoder
## The next to start is the last.
var _waiting: Array[Load] = []
var _finished: Array[Load] = []
var _lock := Mutex.new()
var _tasks: Array[int] = []


func _init(terrain: Terrain) -> void:
	_decoder = Decoder.new(terrain)


## Loads these chains at their target levels, the last first, in place of those that have not been started.
func want(chains: Array[Chain]) -> void:
	_lock.lock()
	for one in _waiting:
		one.chain.is_loading = false
	_waiting.clear()
	for chain in chains:
		if not chain.is_loading and chain.target() != chain.held:
			var one := Load.new()
			one.chain = chain
			one.level = chain.target()
			chain.is_loading = true
			_waiting.append(one)
	_lock.unlock()


## Call it each frame.
func keep_working() -> void:
	for task: int in _tasks.filter(WorkerThreadPool.is_task_completed):
		WorkerThreadPool.wait_for_task_completion(task)
		_tasks.erase(task)
	_lock.lock()
	var wanted := mini(_waiting.size(), THREADS)
	_lock.unlock()
	while _tasks.size() < wanted:
		_tasks.append(WorkerThreadPool.add_task(_work, false, "Load terrain"))


## The next load that has finished, or null.
func take() -> Load:
	_lock.lock()
	var one: Load = _finished.pop_front()
	_lock.unlock()
	if one:
		one.chain.is_loading = false
	return one


func stop() -> void:
	want([])
	for task in _tasks:
		WorkerThreadPool.wait_for_task_completion(task)
	_tasks.clear()


func _work() -> void:
	while true:
		_lock.lock()
		var one: Load = _waiting.pop_back()
		_lock.unlock()
		if one == null:
			return
		one.content = _decoder.decode(one.chain, one.level)
		# These are by far the largest uploads. Where the renderer can, it does them on this thread.
		if one.content != null and not one.chain.layers.is_empty():
			var array := Texture2DArray.new()
			array.create_from_images(one.content)
			one.content = array
		_lock.lock()
		_finished.append(one)
		_lock.unlock()
