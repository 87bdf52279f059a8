package mcp

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// mendPNG drops the optional chunks whose checksum is wrong, as viewers do and Go's
// decoder does not. The picture of the protocol's reference server has one.
func mendPNG(data []byte) []byte {
	const signature, frame = "\x89PNG\r\n\x1a\n", 12 // a chunk's length, type and checksum
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	mended := []byte(signature)
	for len(rest) >= frame && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-frame) {
		end := int(binary.BigEndian.Uint32(rest)) + frame
		optional := rest[4]&0x20 != 0
		if !optional || crc32.ChecksumIEEE(rest[4:end-4]) == binary.BigEndian.Uint32(rest[end-4:]) {
			mended = append(mended, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(mended, rest...)
}
