package content

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/luc-harness/luc/adapters/workspace/linediff"
)

const (
	windowBytes  = 1 << 20
	dictionaryID = 1
	// maxDictionaryBytes bounds the memory of an encoder, which holds the dictionary and the
	// content. In a larger dictionary it would find little anyway.
	maxDictionaryBytes = 16 << 20
)

// codec makes and reads the bodies of objects. Its pools give their memory back when luc is idle.
type codec struct {
	encoders sync.Pool
	decoders sync.Pool
}

// compress appends a frame with data to out.
func (c *codec) compress(out, data []byte) ([]byte, error) {
	encoder, ok := c.encoders.Get().(*zstd.Encoder)
	if !ok {
		var err error
		encoder, err = newEncoder(zstd.WithWindowSize(windowBytes))
		if err != nil {
			return nil, err
		}
	}
	defer c.encoders.Put(encoder)
	return encoder.EncodeAll(data, out), nil
}

// delta returns the body that turns base into data. The ends that both share are cut off first:
// that is far quicker than zstd, and works at any size.
func (c *codec) delta(base, data []byte) ([]byte, error) {
	head, tail := linediff.SharedEnds(base, data)
	body := binary.AppendUvarint(nil, uint64(head))
	body = binary.AppendUvarint(body, uint64(tail))
	removed := base[head : len(base)-tail]
	added := data[head : len(data)-tail]
	if min(len(removed), len(added)) < blockBytes/2 || max(len(removed), len(added)) > maxDictionaryBytes {
		return c.compress(body, added)
	}
	level := zstd.SpeedDefault
	if len(removed) > windowBytes/2 {
		level = zstd.SpeedBetterCompression // its tables are large enough to remember the dictionary's start
	}
	encoder, err := newEncoder(
		zstd.WithEncoderLevel(level),
		zstd.WithWindowSize(1<<bits.Len(uint(len(removed)+len(added)-1))),
		zstd.WithEncoderDictRaw(dictionaryID, removed),
	)
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(added, body), nil
}

// expand returns the content of a chain's first object.
func (c *codec) expand(chain []object) ([]byte, error) {
	var data []byte
	for _, link := range slices.Backward(chain) {
		var err error
		if link.base == "" {
			data, err = c.decompress(link.body)
		} else {
			data, err = c.applyDelta(data, link.body)
		}
		if err != nil {
			return nil, ErrDamaged
		}
	}
	return data, nil
}

// applyDelta returns what a delta's body makes of base, which it overwrites.
func (c *codec) applyDelta(base, body []byte) ([]byte, error) {
	head, n := binary.Uvarint(body)
	if n <= 0 || head > uint64(len(base)) {
		return nil, ErrDamaged
	}
	tail, m := binary.Uvarint(body[n:])
	if m <= 0 || tail > uint64(len(base))-head {
		return nil, ErrDamaged
	}
	end := len(base) - int(tail)
	added, err := c.decompressWith(base[head:end], body[n+m:])
	if err != nil {
		return nil, err
	}
	return slices.Replace(base, int(head), end, added...), nil
}

// decompressWith reads a frame that may need a dictionary.
func (c *codec) decompressWith(dictionary, frame []byte) ([]byte, error) {
	var header zstd.Header
	if header.Decode(frame) != nil || header.DictionaryID == 0 {
		return c.decompress(frame)
	}
	decoder, err := newDecoder(zstd.WithDecoderDictRaw(dictionaryID, dictionary))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(frame, nil)
}

func (c *codec) decompress(frame []byte) ([]byte, error) {
	decoder, ok := c.decoders.Get().(*zstd.Decoder)
	if !ok {
		var err error
		decoder, err = newDecoder()
		if err != nil {
			return nil, err
		}
	}
	defer c.decoders.Put(decoder)
	return decoder.DecodeAll(frame, []byte{})
}

func newEncoder(options ...zstd.EOption) (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, append(options, zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))...)
}

func newDecoder(options ...zstd.DOption) (*zstd.Decoder, error) {
	return zstd.NewReader(nil, append(options, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBytes))...)
}
