@tool
extends RefCounted
## The chunks of one texture or buffer: which of its levels the camera wants, and which are held.
##
## A chain is loaded whole from some level on, and loaded again to change that level. So only the GPU keeps a copy.

const Record := preload("record.gd")
const Terrain := preload("terrain.gd")
const NONE := Terrain.NONE

## Of a chunk's demand: its distance squared, over its reach squared.
const FETCHED := 1.21
const KEPT := 1.33

var kind: int
var unit: int
var index: int
var ring_number: int
## Of an array texture: the layer in each slice.
var layers := PackedInt32Array()
## For each chunk that the device uses, finest first: its first level, and its reach squared.
var levels := PackedByteArray()
var reach_squares := PackedFloat64Array()
## The square of another reach, to which the camera's altitude does not count; or 0.
var level_reach_square := 0.0
## Whether a chunk has turned out to be damaged.
var is_broken := false

## Each of these is a level, from which all coarser ones go with it; or NONE.
## The finest that missing parts leave, the one to fetch, the finest to keep, and the one that is held.
var best := NONE
var fetched := NONE
var kept := NONE
var held := NONE
## That of the chunk at `fetched`.
var demand := 0.0
var is_loading := false
## What is held: a texture, or for indices an array with each LOD's bytes.
var content: Variant


func _init(chunk_kind: int, owner: int, chunk_index: int, ring: int) -> void:
	kind = chunk_kind
	unit = owner
	index = chunk_index
	ring_number = ring


## Takes the squared distances to its ground: with the altitude, and on the level.
func weigh(square: float, level_square: float) -> void:
	var nearby := level_square / level_reach_square if level_reach_square > 0 else INF
	fetched = NONE
	kept = NONE
	for chunk in range(levels.size() - 1, -1, -1):
		var own := minf(nearby, square / reach_squares[chunk] if reach_squares[chunk] > 0 else INF)
		if own >= KEPT or levels[chunk] < best:
			return
		kept = levels[chunk]
		if own < FETCHED:
			fetched = kept
			demand = own


## The level that should be held.
func target() -> int:
	return clampi(held, kept, fetched)


## The level that a frame may count on: one that is held, and not about to be dropped.
func usable() -> int:
	return maxi(held, kept)


func look_at_parts(terrain: Terrain) -> void:
	best = NONE if is_broken or levels.is_empty() else levels[0]
	if layers.is_empty() and terrain.file.missing.has(1):
		var records := terrain.file.chain(kind, unit, index)
		for record in records:
			if terrain.file.is_missing(record):
				best = maxi(best, NONE if record == records[-1] else record.next_level)
