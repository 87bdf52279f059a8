package images

import (
	"bytes"
	"encoding/binary"
	"image"
)

// orientation returns the Exif orientation of a JPEG, or 1 (upright) if it has
// none. Encoding anew drops the tag, so the pixels must be turned instead.
func orientation(jpeg []byte) int {
	const app1, startOfScan = 0xe1, 0xda
	for rest := jpeg[2:]; len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan; {
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			break
		}
		if tiff, ok := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); ok && rest[1] == app1 {
			return tiffOrientation(tiff)
		}
		rest = rest[end:]
	}
	return 1
}

func tiffOrientation(tiff []byte) int {
	const orientationTag, entrySize = 0x0112, 12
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
	flipX, flipY := orientation%4 >= 2, orientation%4 == 3 || orientation%4 == 0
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
