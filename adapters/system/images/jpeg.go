package images

import (
	"bytes"
	"encoding/binary"
	"image"
	"iter"
)

// jpegSegments yields the marker and the content of each segment before a JPEG's pixel data.
func jpegSegments(data []byte) iter.Seq2[byte, []byte] {
	const startOfScan = 0xda
	return func(yield func(byte, []byte) bool) {
		rest := data[2:]
		for len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan {
			end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
			if end < 4 || end > len(rest) || !yield(rest[1], rest[4:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// jpegBytesPerPixel returns the memory that decoding takes for each pixel. If it
// finds no frame header, it assumes the worst.
func jpegBytesPerPixel(data []byte) float64 {
	const (
		// The markers of a frame header.
		baseline    = 0xc0
		extended    = 0xc1
		progressive = 0xc2

		componentsAt  = 6
		componentSize = 3
		// A progressive image keeps an int32 for each sample until its last scan.
		coefficientSize = 4
		convertedSize   = 4
	)
	for marker, content := range jpegSegments(data) {
		isFrameHeader := marker == baseline || marker == extended || marker == progressive
		if !isFrameHeader || len(content) <= componentsAt {
			continue
		}
		components := content[componentsAt:]
		samples := 0
		densest := 1
		for i := 1; i < len(components); i += componentSize {
			density := int(components[i]>>4) * int(components[i]&0xf)
			samples += density
			densest = max(densest, density)
		}
		perPixel := float64(samples) / float64(densest)
		if marker == progressive {
			perPixel *= 1 + coefficientSize
		}
		if len(components) > 3*componentSize || components[0] == 'R' { // CMYK and RGB are converted
			perPixel += convertedSize
		}
		return perPixel
	}
	return 4*(1+coefficientSize) + convertedSize
}

// orientation returns the Exif orientation of a JPEG, or 1 (upright) if it has
// none. Encoding anew drops the tag, so the pixels must be turned instead.
func orientation(jpeg []byte) int {
	const app1 = 0xe1
	for marker, content := range jpegSegments(jpeg) {
		tiff, isExif := bytes.CutPrefix(content, []byte("Exif\x00\x00"))
		if marker == app1 && isExif {
			return tiffOrientation(tiff)
		}
	}
	return 1
}

func tiffOrientation(tiff []byte) int {
	const orientationTag = 0x0112
	const entrySize = 12
	if len(tiff) < 8 {
		return 1
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	start := int(order.Uint32(tiff[4:]))
	if start+2 > len(tiff) {
		return 1
	}
	entries := tiff[start+2:]
	for n := order.Uint16(tiff[start:]); n > 0 && len(entries) >= entrySize; n-- {
		if order.Uint16(entries) == orientationTag {
			return int(order.Uint16(entries[8:]))
		}
		entries = entries[entrySize:]
	}
	return 1
}

// upright undoes an Exif orientation.
func upright(src *image.RGBA, orientation int) *image.RGBA {
	if orientation < 2 || orientation > 8 {
		return src
	}
	transpose := orientation >= 5
	flipX := orientation%4 >= 2
	flipY := orientation%4 == 3 || orientation%4 == 0
	w, h := src.Rect.Dx(), src.Rect.Dy()
	if transpose {
		w, h = h, w
	}
	dst := image.NewRGBA(image.Rect(0, 0, w, h))
	for y := range h {
		for x := range w {
			fromX, fromY := x, y
			if flipX {
				fromX = w - 1 - x
			}
			if flipY {
				fromY = h - 1 - y
			}
			if transpose {
				fromX, fromY = fromY, fromX
			}
			dst.SetRGBA(x, y, src.RGBAAt(fromX, fromY))
		}
	}
	return dst
}
