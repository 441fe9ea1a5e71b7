@tool
extends RefCounted
## Rows of one size, read in place. Fields have the names that the cooker's docs/format.md gives them.

var bytes: PackedByteArray
var count: int
var stride: int
var _fields: Dictionary


## `fields` is a layout from format.gd.
func _init(fields: Dictionary, data: PackedByteArray, row_count: int) -> void:
	_fields = fields
	bytes = data
	count = row_count
	@warning_ignore("integer_division")
	stride = data.size() / maxi(row_count, 1)


## Each field as a number, a text or an array of numbers. One that an older package lacks is 0.
func row(number: int) -> Dictionary:
	var data := bytes.slice(number * stride, (number + 1) * stride)
	var values := {}
	for field: String in _fields:
		var type: String = _fields[field][0]
		var offset: int = _fields[field][1]
		var size: int = _fields[field][2]
		var length: int = _fields[field][3]
		data.resize(maxi(data.size(), offset + size * length))
		var list := []
		for step in length:
			list.append(_decode(data, type, offset + step * size, size))
		values[field] = list if length > 1 else list[0]
	return values


func rows() -> Array[Dictionary]:
	var all: Array[Dictionary] = []
	for number in count:
		all.append(row(number))
	return all


static func _decode(data: PackedByteArray, type: String, offset: int, size: int) -> Variant:
	if type == "text":
		return data.slice(offset, offset + size).get_string_from_utf8()
	if type == "float":
		return data.decode_float(offset) if size == 4 else data.decode_double(offset)
	match size:
		1:
			return data[offset]
		2:
			return data.decode_u16(offset)
		4:
			return data.decode_u32(offset)
	return data.decode_u64(offset)
