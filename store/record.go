package store

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// Every stored value is a record:
//
//	0xFF 'l' 'u' kind | length (4 bytes) | CRC-32 (4 bytes) | payload
//
// A record says what it is without its key, and 0xFF occurs in no JSON text, so
// salvage can find records in a file whose structure is gone.
const (
	magic      = "\xfflu"
	headerSize = 12
)

// kind says what a record's payload is.
type kind byte

const (
	kindVersion kind = 'v' // the format version, in decimal
	kindEvent   kind = 'e' // an api.Event, as clients receive it
	kindSummary kind = 's' // an api.Session
	kindDeleted kind = 'x' // the id of a deleted session
	kindBase    kind = 'b' // a base
	kindDerived kind = 'd' // the content of one of the DerivedFiles
)

func encodeRecord(k kind, payload []byte) []byte {
	record := make([]byte, 0, headerSize+len(payload))
	record = append(append(record, magic...), byte(k))
	record = binary.BigEndian.AppendUint32(record, uint32(len(payload)))
	record = binary.BigEndian.AppendUint32(record, checksum(k, payload))
	return append(record, payload...)
}

// decodeRecord reads the record at the start of data. The payload is not a copy.
func decodeRecord(data []byte) (k kind, payload []byte, ok bool) {
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte(magic)) {
		return 0, nil, false
	}
	k, length := kind(data[3]), int(binary.BigEndian.Uint32(data[4:]))
	if length > len(data)-headerSize {
		return 0, nil, false
	}
	payload = data[headerSize : headerSize+length]
	return k, payload, checksum(k, payload) == binary.BigEndian.Uint32(data[8:])
}

func checksum(k kind, payload []byte) uint32 {
	return crc32.Update(uint32(k), crc32.IEEETable, payload)
}

// payloadOf returns the payload of a stored value, which must be of kind want.
func payloadOf(want kind, value []byte) ([]byte, error) {
	k, payload, ok := decodeRecord(value)
	if !ok || k != want {
		return nil, damageError("a record fails its checksum")
	}
	return payload, nil
}
