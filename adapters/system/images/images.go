// Package images makes images fit to be sent to any provider.
package images

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"runtime"
	"sync"

	"golang.org/x/image/webp"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	// MaxInput is the size in bytes of the largest image that Fit accepts.
	MaxInput = 64 << 20
	// maxPixels bounds the memory that decoding takes. A 50 megapixel photo passes.
	maxPixels    = 52_000_000
	maxInputSide = 1 << 16

	maxSide  = 2000
	maxBytes = 3_500_000
)

// ErrTooLarge reports an image of more than MaxInput bytes.
var ErrTooLarge = errors.New("the image is larger than the limit of 64 MiB; scale it down first")

// decodingLarge makes large images take turns, since each needs hundreds of megabytes.
// The lock is global, like that memory, and covers the images whose size no call can
// declare in advance: those of notebooks and of the web. No I/O is done under it.
var decodingLarge sync.Mutex

type format struct {
	mediaType string
	config    func(io.Reader) (image.Config, error)
	decode    func(io.Reader) (image.Image, error)
}

func sniff(data []byte) (format, bool) {
	has := func(at int, magic string) bool {
		return len(data) >= at && bytes.HasPrefix(data[at:], []byte(magic))
	}
	switch {
	case has(0, "\x89PNG\r\n\x1a\n"):
		return format{"image/png", png.DecodeConfig, png.Decode}, true
	case has(0, "\xff\xd8\xff"):
		return format{"image/jpeg", jpeg.DecodeConfig, jpeg.Decode}, true
	case has(0, "GIF87a"), has(0, "GIF89a"):
		return format{"image/gif", gif.DecodeConfig, gif.Decode}, true
	case has(0, "RIFF") && has(8, "WEBP"):
		return format{"image/webp", webp.DecodeConfig, webp.Decode}, true
	}
	return format{}, false
}

// Is reports whether data starts like a PNG, JPEG, GIF or WebP image.
func Is(data []byte) bool {
	_, ok := sniff(data)
	return ok
}

// Fit returns data as an image of at most 2000 pixels a side and 3.5 MB. An image
// that already fits is returned unchanged, once it has proved to decode. Of an
// animated GIF, which some providers refuse, the first frame is kept.
func Fit(data []byte) (tool.Image, error) {
	return fit(data, maxBytes)
}

func fit(data []byte, byteLimit int) (tool.Image, error) {
	f, config, err := readHeader(data)
	if err != nil {
		return tool.Image{}, err
	}
	side := max(config.Width, config.Height)
	if side > maxSide || len(data) > byteLimit || decodingMemory(f, config, data) > smallDecoding {
		decodingLarge.Lock()
		defer decodingLarge.Unlock()
		defer runtime.GC() // so that the next large image can reuse the memory
	}
	r := bytes.NewReader(data)
	img, err := f.decode(r)
	if err != nil {
		return tool.Image{}, undecodable(f, err)
	}
	if img.Bounds().Empty() {
		return tool.Image{}, errors.New("the image has no pixels")
	}
	// The decoder stops after a GIF's first frame; a still GIF has only its trailer left.
	moreFrames := f.mediaType == "image/gif" && string(data[len(data)-r.Len():]) != ";"
	if side <= maxSide && len(data) <= byteLimit && !moreFrames {
		return tool.Image{MediaType: f.mediaType, Data: data}, nil
	}
	small := shrink(img, maxSide)
	if f.mediaType == "image/jpeg" {
		return asJPEG(upright(small, orientation(data)), byteLimit)
	}
	return pngOrJPEG(small, byteLimit)
}

// Encode returns a drawing of at most 2000 pixels a side as it looks on white paper.
func Encode(drawing image.Image) (tool.Image, error) {
	const byteLimit = 700_000 // several may share a result, and all go into each later request
	return pngOrJPEG(onWhite(drawing), byteLimit)
}

// pngOrJPEG returns a PNG, or a JPEG if that would be too large.
func pngOrJPEG(img *image.RGBA, byteLimit int) (tool.Image, error) {
	var out bytes.Buffer
	err := png.Encode(&out, img)
	if err != nil || out.Len() > byteLimit {
		return asJPEG(img, byteLimit)
	}
	return tool.Image{MediaType: "image/png", Data: out.Bytes()}, nil
}

func onWhite(img image.Image) *image.RGBA {
	flat := image.NewRGBA(img.Bounds())
	draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, img, flat.Rect.Min, draw.Over)
	return flat
}

// Describe tells a model the size of an image, and how Fit has scaled it to give fitted.
func Describe(original []byte, fitted tool.Image) (string, error) {
	f, was, err := readHeader(original)
	if err != nil {
		return "", err
	}
	_, now, err := readHeader(fitted.Data)
	if err != nil {
		return "", err
	}
	const firstSideways, lastSideways = 5, 8 // the orientations in which Fit swaps width and height
	if f.mediaType == "image/jpeg" && !bytes.Equal(original, fitted.Data) {
		turn := orientation(original)
		if turn >= firstSideways && turn <= lastSideways {
			was.Width, was.Height = was.Height, was.Width
		}
	}
	text := fmt.Sprintf("Image (%s, %d bytes, %d×%d pixels).", f.mediaType, len(original), was.Width, was.Height)
	if now.Width != was.Width || now.Height != was.Height {
		factor := float64(max(was.Width, was.Height)) / float64(max(now.Width, now.Height))
		text += fmt.Sprintf(" It is shown scaled down to %d×%d, so multiply positions by %.4g. For fine detail, crop a copy and Read that.",
			now.Width, now.Height, factor)
	}
	return text, nil
}

// readHeader returns an image's format and size, and refuses what it can from the header alone.
func readHeader(data []byte) (f format, config image.Config, err error) {
	f, ok := sniff(data)
	switch {
	case len(data) == 0:
		return f, config, errors.New("the image is empty (0 bytes)")
	case len(data) > MaxInput:
		return f, config, ErrTooLarge
	case !ok && bytes.Contains(bytes.ToLower(data[:min(len(data), 4096)]), []byte("<svg")):
		return f, config, errors.New("SVG cannot be shown as an image; read it as text or convert it to PNG")
	case !ok:
		return f, config, errors.New("the data is not a PNG, JPEG, GIF or WebP image; convert it to one of these")
	}
	config, err = f.config(bytes.NewReader(data))
	if err != nil {
		return f, config, undecodable(f, err)
	}
	side := max(config.Width, config.Height)
	if int64(config.Width)*int64(config.Height) > maxPixels || side > maxInputSide {
		return f, config, fmt.Errorf("the image has %d×%d pixels, over the limit of %d million in all or %d a side; scale it down first",
			config.Width, config.Height, maxPixels/1_000_000, maxInputSide)
	}
	if decodingMemory(f, config, data) > maxDecoding {
		return f, config, fmt.Errorf("decoding this kind of %s at %d×%d pixels takes over the limit of %d MiB of memory; "+
			"scale it down first",
			f.mediaType, config.Width, config.Height, maxDecoding>>20)
	}
	return f, config, nil
}

func undecodable(f format, err error) error {
	return fmt.Errorf("the image is corrupt, or a kind of %s that cannot be decoded: %w", f.mediaType, err)
}

// asJPEG encodes img on white, as large as fits.
func asJPEG(img *image.RGBA, byteLimit int) (tool.Image, error) {
	if !img.Opaque() {
		img = onWhite(img)
	}
	for {
		var out bytes.Buffer
		if err := jpeg.Encode(&out, img, &jpeg.Options{Quality: 85}); err != nil {
			return tool.Image{}, err
		}
		if out.Len() <= byteLimit {
			return tool.Image{MediaType: "image/jpeg", Data: out.Bytes()}, nil
		}
		img = shrink(img, max(img.Rect.Dx(), img.Rect.Dy())*3/4)
	}
}
