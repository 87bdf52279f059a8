package bedrock

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/engine/model"
)

const (
	word = `{"type":"content_block_delta","index":0,"delta":{"text":"é"}}`
	stop = `{"type":"message_stop"}`

	stringType = 7 // of a header
)

func sealed(data []byte) []byte { return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)) }

func prelude(size, headersSize int) []byte {
	return sealed(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(size)), uint32(headersSize)))
}

func framed(headers, payload string) string {
	return string(sealed(append(prelude(16+len(headers)+len(payload), len(headers)), headers+payload...)))
}

func header(name, value string) string {
	return string([]byte{byte(len(name))}) + name + string([]byte{stringType, 0, byte(len(value))}) + value
}

func chunks(events ...string) (stream string) {
	for _, event := range events {
		stream += framed(header(":event-type", "chunk"), `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(event))+`"}`)
	}
	return stream
}

// everyHeader has one header of each type, and is an event that means nothing to us.
func everyHeader() string {
	headers := "\x01a\x06\x00\x02\xff\xff" + header(":event-type", "news")
	for kind, size := range map[byte]int{0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16} {
		headers += "\x01b" + string([]byte{kind}) + strings.Repeat("\xff", size)
	}
	return framed(headers, "")
}

func decode(t *testing.T, stream string) (model.Reply, error) {
	t.Helper()
	return providertest.Stream(t, &Provider{Region: "r", Key: "k", Endpoint: providertest.Canned("http://test", stream, nil)})
}

func TestFramesOfAnySizeAndPace(t *testing.T) {
	long := strings.Repeat("a", 1<<20)
	reply, err := decode(t, everyHeader()+chunks(word, strings.Replace(word, "é", long, 1), stop))
	if err != nil || reply.Blocks[0].Text != "é"+long {
		t.Errorf("got %d blocks, %v", len(reply.Blocks), err)
	}
	if event, err := newEventReader(iotest.OneByteReader(strings.NewReader(chunks(word)))).Next(); event.Data != word || err != nil {
		t.Errorf("got %v, %v", event, err)
	}
}

func TestEveryCutAndEveryFlippedBitIsRetried(t *testing.T) {
	stream := chunks(word, stop)
	for i := range len(stream) {
		_, err := decode(t, stream[:i])
		_ = providertest.WantError(t, err, model.Transient, "")
		flipped := []byte(stream)
		flipped[i] ^= 1
		_, err = decode(t, string(flipped))
		_ = providertest.WantError(t, err, model.Transient, "damaged")
	}
}

func TestFailuresInsideTheStream(t *testing.T) {
	thrown := func(name, payload string) string {
		return chunks(word) + framed(header(":message-type", "exception")+header(":exception-type", name), payload)
	}
	for _, c := range []struct {
		stream string
		kind   model.Kind
		said   string
	}{
		{thrown("throttlingException", `{"message":"Too many tokens"}`), model.Transient, "Too many tokens"},
		{thrown("modelStreamErrorException", `{"message":"a","originalMessage":"b"}`), model.Transient, "a b"},
		{thrown("serviceUnavailableException", "prose"), model.Transient, "prose"},
		{thrown("validationException", `{"message":"Input is too long"}`), model.Overflow, "too long"},
		{thrown("validationException", `{"message":"blocked"}`), model.Rejected, "validationException: blocked"},
		{framed(header(":message-type", "error")+header(":error-code", "Internal")+header(":error-message", "a"), ""), model.Transient, "Internal: a"},
		{chunks(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`), model.Transient, "Overloaded"},
		{framed(header(":event-type", "chunk"), `{"bytes":"?"}`), model.Transient, "not JSON"},
		{framed("\x01a\x07\x00\x09", ""), model.Transient, "damaged"},
		{string(prelude(16, 1)), model.Transient, "damaged"},
		{string(prelude(1<<26, 0)), model.Rejected, "over the limit"},
		{"<html>Welcome</html>", model.Rejected, "check the base URL"},
	} {
		_, err := decode(t, c.stream)
		_ = providertest.WantError(t, err, c.kind, c.said)
	}
}

func FuzzEvents(f *testing.F) {
	f.Add(header(":event-type", "chunk"), `{"bytes":"e30="}`)
	f.Add(header(":message-type", "exception"), `{"message":"a"}`)
	f.Add(everyHeader(), chunks(word, stop))
	f.Fuzz(func(t *testing.T, headers, payload string) {
		// Bare for the framing, and with good checksums for what lies behind them.
		for _, stream := range []string{headers + payload, framed(headers, payload) + chunks(stop)} {
			if _, err := decode(t, stream); err != nil {
				if _, ok := errors.AsType[*model.Error](err); !ok {
					t.Errorf("got %#v", err)
				}
			}
		}
	})
}
