package mcp

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"
)

func FuzzMendPNG(f *testing.F) {
	var sound bytes.Buffer
	if err := png.Encode(&sound, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		f.Fatal(err)
	}
	const header = 33
	damaged := slices.Concat(sound.Bytes()[:header], []byte("\x00\x00\x00\x01tEXtx\x00\x00\x00\x00"), sound.Bytes()[header:])
	if !bytes.Equal(mendPNG(damaged), sound.Bytes()) {
		f.Fatal("the damaged chunk is still there")
	}
	f.Add(damaged)
	f.Fuzz(func(t *testing.T, data []byte) {
		if once := mendPNG(data); len(once) > len(data) || !bytes.Equal(mendPNG(once), once) {
			t.Fatalf("%q", once)
		}
	})
}
