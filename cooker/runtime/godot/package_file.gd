@tool
extends RefCounted
## A package's files: its directory, its parts and the bytes of its chunks. Any thread may read.
##
## No file is kept open, so the cooker can replace the package at any time, on Windows too.

const Checksum := preload("checksum.gd")
const Format := preload("format.gd")
const Record := preload("record.gd")
const Table := preload("table.gd")

const COOK_AGAIN := "Cook it with `-p godot`, or with `-p godot-mobile` for phones."
const CODECS := {
	Format.Filter.ZSTD: FileAccess.COMPRESSION_ZSTD, Format.Filter.DEFLATE: FileAccess.COMPRESSION_DEFLATE
}
## No codec gains more than this, so a small file cannot ask for gigabytes.
const MOST_GAIN := 32768

var path: String
## For each part, 1 while its file is not there.
var missing := PackedByteArray()
var _header := PackedByteArray()
var _directory := PackedByteArray()
var _parts: Array[Dictionary] = []
## Where each part starts, as the records' offsets count. The last is where the last part ends.
var _part_starts := PackedInt64Array()
var _problem := ""
var _problem_lock := Mutex.new()


func _init(package_path: String) -> void:
	path = package_path
	var file := FileAccess.open(path, FileAccess.READ)
	if file == null:
		var reason := error_string(FileAccess.get_open_error()).to_lower()
		report("%s cannot be opened: %s. %s" % [path, reason, COOK_AGAIN])
		return
	_header = file.get_buffer(Format.HEADER_BYTES)
	_read_directory(file)


## The first thing that was found wrong, with its fix; or "".
func problem() -> String:
	_problem_lock.lock()
	var found := _problem
	_problem_lock.unlock()
	return found


func report(message: String) -> void:
	_problem_lock.lock()
	if _problem.is_empty():
		_problem = message
	_problem_lock.unlock()


## Reports damage unless `holds`, which it returns.
func expect(holds: bool, otherwise: String) -> bool:
	if not holds:
		report("%s is damaged: %s. Cook it again, or copy it again." % [path, otherwise])
	return holds


func refuse(reason: String) -> void:
	report("Godot cannot use %s: %s. %s" % [path, reason, COOK_AGAIN])


## Whether another package has taken this one's place on disk.
func was_replaced() -> bool:
	var file := FileAccess.open(path, FileAccess.READ)
	return file != null and file.get_buffer(Format.HEADER_BYTES) != _header


## The records of one texture or buffer, finest first.
func chain(kind: int, unit: int = Format.WHOLE_TERRAIN, index: int = 0) -> Array[Record]:
	var wanted := (kind << 32 | unit) << 16 | index
	var count := _record_count()
	var low := 0
	var high := count
	while low < high:
		var middle := (low + high) >> 1
		if _chain_key(middle) < wanted:
			low = middle + 1
		else:
			high = middle
	var records: Array[Record] = []
	while low < count and _chain_key(low) == wanted:
		records.append(Record.new(_directory, low))
		low += 1
	return records


## The record of the chunk that holds a level, or null.
func find(kind: int, unit: int, index: int, level: int) -> Record:
	for record in chain(kind, unit, index):
		if record.first_level <= level and level < record.next_level:
			return record
	return null


## A table that is absent or damaged has no rows.
func table(kind: int, lod: int = 0) -> Table:
	var record := find(kind, Format.WHOLE_TERRAIN, 0, lod)
	var rows := record.width * record.height if record else 0
	var data := read(record) if rows > 0 else PackedByteArray()
	var least_bytes: int = Format.LEAST_ROW_BYTES[kind]
	if not data.is_empty():
		var has_rows := rows <= data.size() and data.size() % rows == 0 and data.size() >= rows * least_bytes
		if expect(has_rows, "%s has rows of a wrong size" % record.describe()):
			return Table.new(Format.ROWS[kind], data, rows)
	return Table.new(Format.ROWS[kind], PackedByteArray(), 0)


## A chunk's decoded bytes. There are none if its part is missing, or if a problem has been reported.
func read(record: Record) -> PackedByteArray:
	var stored := _stored(record)
	if stored.is_empty():
		return stored
	if not expect(Checksum.matches(stored, record.crc), "the checksum of %s is wrong" % record.describe()):
		return PackedByteArray()
	var data := stored
	if CODECS.has(record.filter):
		var is_credible := record.decoded_bytes > 0 and record.decoded_bytes <= stored.size() * MOST_GAIN
		data = stored.decompress(record.decoded_bytes, CODECS[record.filter]) if is_credible else PackedByteArray()
	elif record.filter != Format.Filter.PLAIN:
		refuse("it has the predicted filter, which GDScript is too slow to undo")
		return PackedByteArray()
	if not expect(data.size() == record.decoded_bytes, "%s does not decode" % record.describe()):
		return PackedByteArray()
	return data


func part_path(part: int) -> String:
	return "%s.parts/%s.chunks" % [path.get_basename(), _digest(part).hex_encode()]


## The number of the part that holds a chunk; -1 if the root does.
func part_of(record: Record) -> int:
	return mini(_part_starts.bsearch(record.offset), _parts.size()) - 1


func is_missing(record: Record) -> bool:
	var part := part_of(record)
	return part >= 0 and missing[part] == 1


## Returns whether the part has come or gone.
func look_for_part(part: int) -> bool:
	var before := missing[part]
	missing[part] = 0 if FileAccess.file_exists(part_path(part)) else 1
	return missing[part] != before


func _read_directory(file: FileAccess) -> void:
	if _header.slice(0, Format.MAGIC.size()) != PackedByteArray(Format.MAGIC):
		report("%s is not a terrain package, or its start is damaged. %s" % [path, COOK_AGAIN])
		return
	if not expect(_header.size() == Format.HEADER_BYTES, "it is cut short after %d bytes" % _header.size()):
		return
	var header := Table.new(Format.HEADER, _header, 1).row(0)
	if header.version > Format.VERSION:
		var found := "%s has format version %d, and this add-on reads up to %d." % [path, header.version, Format.VERSION]
		report(found + " Write the add-on again with the cooker that made it: `cooker runtime --for godot`.")
		return
	var table_bytes: int = header.record_count * Format.RECORD_BYTES
	var length := file.get_length()
	if not (
		expect(Checksum.matches(_header.slice(0, -4), header.header_crc), "the checksum of its header is wrong")
		and expect(length == header.file_bytes, "it is %d bytes long, and should be %d" % [length, header.file_bytes])
		and expect(_header.size() + header.manifest_bytes + table_bytes <= length, "its table lies outside the file")
	):
		return
	var manifest := file.get_buffer(header.manifest_bytes)
	var directory := file.get_buffer(table_bytes)
	if (
		expect(Checksum.matches(manifest, header.manifest_crc), "the checksum of its manifest is wrong")
		and expect(Checksum.matches(directory, header.table_crc), "the checksum of its table is wrong")
	):
		_directory = directory
		_read_parts(length)


func _read_parts(root_bytes: int) -> void:
	_parts = table(Format.Kind.PARTS).rows()
	_part_starts.append(root_bytes)
	missing.resize(_parts.size())
	for part in _parts.size():
		_part_starts.append(_part_starts[-1] + _parts[part].file_bytes)
		look_for_part(part)


func _record_count() -> int:
	@warning_ignore("integer_division")
	return _directory.size() / Format.RECORD_BYTES


func _chain_key(place: int) -> int:
	var start := place * Format.RECORD_BYTES
	var owner := _directory[start + Record.At.KIND] << 32 | _directory.decode_u32(start + Record.At.COMPONENT)
	return owner << 16 | _directory.decode_u16(start + Record.At.INDEX)


func _digest(part: int) -> PackedByteArray:
	return PackedByteArray(_parts[part].digest)


func _stored(record: Record) -> PackedByteArray:
	var part := part_of(record)
	var file := FileAccess.open(path if part < 0 else part_path(part), FileAccess.READ)
	if file == null:
		if part < 0 or FileAccess.file_exists(part_path(part)):
			report("%s can no longer be read. Put it back, or cook it again." % (path if part < 0 else part_path(part)))
		return PackedByteArray()
	var offset := record.offset
	if part >= 0:
		offset -= _part_starts[part]
		var header := PackedByteArray(Format.PART_MAGIC) + _digest(part)
		var is_whole: bool = file.get_length() == _parts[part].file_bytes and file.get_buffer(header.size()) == header
		if not expect(is_whole, "its part %s has a wrong length or header" % part_path(part)):
			return PackedByteArray()
	var is_inside := offset >= 0 and offset <= file.get_length() - record.stored_bytes
	if not expect(is_inside, "%s lies outside the file" % record.describe()):
		return PackedByteArray()
	expect(record.stored_bytes > 0 or record.decoded_bytes == 0, "%s is empty" % record.describe())
	file.seek(offset)
	return file.get_buffer(record.stored_bytes)
