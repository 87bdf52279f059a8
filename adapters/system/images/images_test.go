package images

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// marked returns a white image with a black top left quarter.
func marked(w, h int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, w, h))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(img, image.Rect(0, 0, w/2, h/2), image.Black, image.Point{}, draw.Src)
	return img
}

func encode(t testing.TB, kind string, img image.Image) []byte {
	var out bytes.Buffer
	var err error
	switch kind {
	case "png":
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
	case "jpeg":
		err = jpeg.Encode(&out, img, nil)
	case "gif":
		err = gif.Encode(&out, img, nil)
	case "webp":
		return plainWebP(img.Bounds().Dx(), img.Bounds().Dy())
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// plainWebP returns a lossless WebP of one colour, whose pixels take no bits.
func plainWebP(w, h int) []byte {
	body, bits := make([]byte, 16), 0
	put := func(value, width int) {
		for i := range width {
			body[bits/8] |= byte(value>>i&1) << (bits % 8)
			bits++
		}
	}
	put(0x2f, 8)
	put(w-1, 14)
	put(h-1, 14)
	put(0, 7)
	for _, symbol := range []int{10, 20, 30, 255, 0} {
		put(0b101, 3)
		put(symbol, 8)
	}
	return append([]byte("RIFF\x1c\x00\x00\x00WEBPVP8L\x10\x00\x00\x00"), body...)
}

func withOrientation(data []byte, order binary.AppendByteOrder, orientation uint16) []byte {
	tiff := order.AppendUint32(order.AppendUint16([]byte(map[bool]string{true: "II", false: "MM"}[order == binary.LittleEndian]), 42), 8)
	tiff = order.AppendUint16(order.AppendUint16(order.AppendUint16(tiff, 1), 0x0112), 3)
	tiff = append(order.AppendUint16(order.AppendUint32(tiff, 1), orientation), 0, 0)
	return slices.Concat(data[:2], []byte{0xff, 0xe1, 0, byte(8 + len(tiff))}, []byte("Exif\x00\x00"), tiff, data[2:])
}

// fitted returns what Fit makes of data, after checking what every result must meet.
func fitted(t *testing.T, data []byte) image.Image {
	t.Helper()
	got, err := Fit(data)
	if err != nil {
		t.Fatal(err)
	}
	img, kind, err := image.Decode(bytes.NewReader(got.Data))
	if err != nil || got.MediaType != "image/"+kind || len(got.Data) > maxBytes || max(img.Bounds().Dx(), img.Bounds().Dy()) > maxSide {
		t.Fatalf("%s of %d bytes decodes as %s: %v", got.MediaType, len(got.Data), kind, err)
	}
	return img
}

func TestEachFormat(t *testing.T) {
	for _, kind := range []string{"png", "jpeg", "gif", "webp"} {
		t.Run(kind, func(t *testing.T) {
			small := encode(t, kind, marked(2000, 2))
			if got, err := Fit(small); err != nil || got.MediaType != "image/"+kind || !bytes.Equal(got.Data, small) {
				t.Errorf("an image that fits became %s, %v", got.MediaType, err)
			}
			for from, want := range map[image.Point]image.Point{{3000, 6}: {2000, 4}, {1, 9000}: {1, 2000}} {
				if got := fitted(t, encode(t, kind, marked(from.X, from.Y))).Bounds().Size(); got != want {
					t.Errorf("%v became %v, want %v", from, got, want)
				}
			}
			for _, n := range []int{13, len(small) - 6} {
				if _, err := Fit(small[:n]); err == nil || !strings.Contains(err.Error(), "corrupt") {
					t.Errorf("cut to %d of %d bytes: %v", n, len(small), err)
				}
			}
		})
	}
}

func TestTooManyBytes(t *testing.T) {
	padded := append(encode(t, "png", marked(9, 9)), make([]byte, maxBytes)...)
	if size := fitted(t, padded).Bounds().Size(); size != image.Pt(9, 9) {
		t.Errorf("size %v", size)
	}

	noise := image.NewNRGBA(image.Rect(0, 0, 120, 120))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	draw.Draw(noise, image.Rect(0, 0, 48, 48), image.Transparent, image.Point{}, draw.Src)
	for limit, scaled := range map[int]bool{30_000: false, 2000: true} {
		got, err := fit(encode(t, "png", noise), limit)
		if err != nil || got.MediaType != "image/jpeg" || len(got.Data) > limit {
			t.Fatalf("limit %d: %s of %d bytes, %v", limit, got.MediaType, len(got.Data), err)
		}
		img := fitted(t, got.Data)
		if r, _, _, _ := img.At(2, 2).RGBA(); (img.Bounds() != noise.Rect) != scaled || r < 0xf000 {
			t.Errorf("limit %d: bounds %v, and transparency became %v", limit, img.Bounds(), img.At(2, 2))
		}
	}
}

func TestAnimationBecomesItsFirstFrame(t *testing.T) {
	frame := func(c color.Color) *image.Paletted {
		return image.NewPaletted(image.Rect(0, 0, 4, 4), color.Palette{c})
	}
	var out bytes.Buffer
	if err := gif.EncodeAll(&out, &gif.GIF{Image: []*image.Paletted{frame(color.White), frame(color.Black)}, Delay: []int{1, 1}}); err != nil {
		t.Fatal(err)
	}
	if got, _ := Fit(out.Bytes()); got.MediaType != "image/png" || color.GrayModel.Convert(fitted(t, out.Bytes()).At(0, 0)) != (color.Gray{255}) {
		t.Errorf("got %s", got.MediaType)
	}
}

func TestRefusals(t *testing.T) {
	pngBomb := encode(t, "png", marked(1, 1))
	copy(pngBomb[16:], "\x00\x00\xc3\x50\x00\x00\xc3\x50")
	binary.BigEndian.PutUint32(pngBomb[29:], crc32.ChecksumIEEE(pngBomb[12:29]))
	gifBomb := encode(t, "gif", marked(1, 1))
	copy(gifBomb[6:], "\xff\xff\xff\xff")
	for data, want := range map[string]string{
		"": "empty",
		"\xef\xbb\xbf<?xml version=\"1.0\"?>\r\n<SVG/>": "SVG",
		"BM not supported":              "not a PNG",
		string(pngBomb):                 "50000×50000",
		string(gifBomb):                 "65535×65535",
		string(plainWebP(16000, 16000)): "16000×16000",
	} {
		if _, err := Fit([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestScaledPhotosStayUpright(t *testing.T) {
	photo := encode(t, "jpeg", marked(2100, 16))
	// The corner in which the stored top left belongs, as right and bottom.
	corners := []image.Point{1: {0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}, {1, 0}, {1, 1}, {0, 1}}
	for o := 1; o <= 8; o++ {
		order := []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian}[o%2]
		img := fitted(t, withOrientation(photo, order, uint16(o)))
		size := img.Bounds().Size()
		r, _, _, _ := img.At(corners[o].X*(size.X-1), corners[o].Y*(size.Y-1)).RGBA()
		if (size.Y > size.X) != (o >= 5) || r > 0x4000 {
			t.Errorf("orientation %d: size %v, red %#x", o, size, r)
		}
	}
}

func TestDescribeGivesTheSizeOfAPhotoAsItIsShown(t *testing.T) {
	photo := withOrientation(encode(t, "jpeg", marked(4000, 100)), binary.BigEndian, 6)
	small, err := Fit(photo)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Describe(photo, small)
	if err != nil || !strings.Contains(got, "100×4000 pixels). It is shown scaled down to 50×2000, so multiply positions by 2.") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestShrinkAverages(t *testing.T) {
	src := &image.Gray{Pix: []byte{0, 90, 180, 0, 90, 180, 90, 90, 90}, Stride: 3, Rect: image.Rect(5, 5, 8, 8)}
	want := []byte{30, 30, 30, 255, 150, 150, 150, 255, 70, 70, 70, 255, 110, 110, 110, 255}
	if got := shrink(src, 2).Pix; !bytes.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add(withOrientation([]byte("\xff\xd8\xff\xda"), binary.BigEndian, 6)[2:])
	f.Fuzz(func(t *testing.T, data []byte) {
		img := upright(image.NewRGBA(image.Rect(0, 0, 2, 3)), orientation(append([]byte("\xff\xd8"), data...)))
		if len(img.Pix) != 24 {
			t.Errorf("bounds %v", img.Rect)
		}
	})
}

func BenchmarkFitPhoto(b *testing.B) {
	data := encode(b, "jpeg", marked(4032, 3024))
	for b.Loop() {
		if _, err := Fit(data); err != nil {
			b.Fatal(err)
		}
	}
}
