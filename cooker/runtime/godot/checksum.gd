@tool
extends RefCounted
## CRC-32. Scripts cannot call the engine's, and a loop in GDScript is a hundred times slower. But the engine
## checks the CRC of a gzip stream, so the bytes are wrapped as one, without compression.

const GZIP_HEADER: Array[int] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 255]
const BLOCK_BYTES := 65535


static func matches(data: PackedByteArray, crc: int) -> bool:
	if data.is_empty():
		return crc == 0
	var stream := StreamPeerBuffer.new()
	stream.put_data(PackedByteArray(GZIP_HEADER))
	for start in range(0, data.size(), BLOCK_BYTES):
		var block := data.slice(start, start + BLOCK_BYTES)
		var is_last := start + BLOCK_BYTES >= data.size()
		stream.put_u8(1 if is_last else 0)
		stream.put_u16(block.size())
		stream.put_u16(block.size() ^ 0xFFFF)
		stream.put_data(block)
	stream.put_u32(crc)
	stream.put_u32(data.size())
	return stream.data_array.decompress(data.size(), FileAccess.COMPRESSION_GZIP).size() == data.size()
