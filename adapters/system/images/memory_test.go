package images

import (
	"strings"
	"testing"
)

// photoHeader starts a JPEG of 8000×6000 pixels with full-size colour planes.
func photoHeader(marker string) []byte {
	return []byte("\xff\xd8\xff\xe0\x00\x07JFIF\x00\xff" + marker + "\x00\x11\x08\x17\x70\x1f\x40\x03\x01\x11\x00\x02\x11\x01\x03\x11\x01")
}

func TestMemoryGoesByTheKindOfImage(t *testing.T) {
	const pixels = 8000 * 6000
	baseline := Memory(photoHeader("\xc0"))
	if baseline < 3*pixels || baseline > 5*pixels {
		t.Errorf("a baseline photo takes %d bytes", baseline)
	}
	_, err := Fit(photoHeader("\xc2"))
	if err == nil || !strings.Contains(err.Error(), "MiB of memory") {
		t.Errorf("a progressive photo: %v", err)
	}
}

func FuzzMemory(f *testing.F) {
	f.Add(photoHeader("\xc0"))
	f.Add(encode(f, "png", marked(8, 8)))
	f.Fuzz(func(t *testing.T, data []byte) {
		need := Memory(data)
		if need < 0 || need > 2*maxDecoding {
			t.Errorf("%d bytes", need)
		}
	})
}
