package mcp

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// mendPNG drops the optional chunks whose checksum is wrong. Viewers ignore such a chunk,
// but Go's decoder refuses the image. The picture of the protocol's reference server has one.
func mendPNG(data []byte) []byte {
	const signature = "\x89PNG\r\n\x1a\n"
	// Besides its data, a chunk has four bytes each of length, type and checksum.
	const overhead = 12
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	mended := []byte(signature)
	for len(rest) >= overhead {
		size := int64(binary.BigEndian.Uint32(rest)) + overhead
		if size > int64(len(rest)) {
			break
		}
		chunk := rest[:size]
		optional := chunk[4]&0x20 != 0 // The type starts with a lower-case letter.
		intact := crc32.ChecksumIEEE(chunk[4:size-4]) == binary.BigEndian.Uint32(chunk[size-4:])
		if !optional || intact {
			mended = append(mended, chunk...)
		}
		rest = rest[size:]
	}
	return append(mended, rest...)
}
