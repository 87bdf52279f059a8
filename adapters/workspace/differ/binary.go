package differ

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/luc-harness/luc/adapters/workspace/linediff"
)

const (
	base85Digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	// lengthLetters start a line of a binary patch, and say how many bytes it has, from 1 up.
	lengthLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

	// minSharedBytes is how much two versions must share for a delta to be worth it.
	minSharedBytes = 64
	// The most bytes that one instruction of a delta can insert, and copy.
	maxInsert = 1<<7 - 1
	maxCopy   = 1<<24 - 1
)

// appendBinary appends the body of a binary patch. Its second half is for git apply --reverse.
func appendBinary(out, before, after []byte) []byte {
	out = append(out, "GIT binary patch\n"...)
	out = appendBinaryHunk(out, before, after)
	return appendBinaryHunk(out, after, before)
}

func appendBinaryHunk(out, from, to []byte) []byte {
	method := "literal"
	data := to
	head, tail := linediff.SharedEnds(from, to)
	if head+tail >= max(minSharedBytes, len(to)/10) {
		method = "delta"
		data = delta(from, to, head, tail)
	}
	out = fmt.Appendf(out, "%s %d\n", method, len(data))
	for line := range slices.Chunk(deflate(data), len(lengthLetters)) {
		out = append(out, lengthLetters[len(line)-1])
		out = appendBase85(out, line)
		out = append(out, '\n')
	}
	return append(out, '\n')
}

// delta returns the instructions, as in git's packs, that copy the shared ends and insert the rest.
func delta(from, to []byte, head, tail int) []byte {
	out := binary.AppendUvarint(nil, uint64(len(from)))
	out = binary.AppendUvarint(out, uint64(len(to)))
	out = appendCopy(out, 0, head)
	for chunk := range slices.Chunk(to[head:len(to)-tail], maxInsert) {
		out = append(out, byte(len(chunk)))
		out = append(out, chunk...)
	}
	return appendCopy(out, len(from)-tail, len(from))
}

func appendCopy(out []byte, start, end int) []byte {
	for ; start < end; start += maxCopy {
		size := min(end-start, maxCopy)
		out = append(out, 0xff) // a copy, with all four bytes of its offset and all three of its size
		out = binary.LittleEndian.AppendUint32(out, uint32(start))
		out = append(out, byte(size), byte(size>>8), byte(size>>16))
	}
	return out
}

func deflate(data []byte) []byte {
	var out bytes.Buffer
	writer, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed) // the level is valid, and a buffer never fails
	_, _ = writer.Write(data)
	_ = writer.Close()
	return out.Bytes()
}

// appendBase85 differs from encoding/ascii85 in its digits, and has no short forms.
func appendBase85(out, data []byte) []byte {
	for chunk := range slices.Chunk(data, 4) {
		var padded [4]byte
		copy(padded[:], chunk)
		value := binary.BigEndian.Uint32(padded[:])
		var digits [5]byte
		for i := len(digits) - 1; i >= 0; i-- {
			digits[i] = base85Digits[value%85]
			value /= 85
		}
		out = append(out, digits[:]...)
	}
	return out
}
