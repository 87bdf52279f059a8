package images

import (
	"encoding/binary"
	"image"
	"image/color"
)

const (
	// maxDecoding bounds the memory of a decoded image. A 50 megapixel photo passes,
	// unless it is a progressive JPEG or has 16 bits to a colour.
	maxDecoding = 320 << 20
	// smallDecoding is what an image may take without waiting for its turn.
	smallDecoding = 16 << 20
	// encodingMemory is what the encoders and their output take.
	encodingMemory = 4 << 20
	// scaledFactor is the bytes for each pixel of the scaled image: its copies, and its PNG.
	scaledFactor = 16
)

// Memory returns about the most bytes that Fit holds at one time for an image, besides
// the image's own. It reads only the header, so the start of the data is enough. It
// returns 0 for data that Fit refuses by its header.
func Memory(data []byte) int64 {
	f, config, err := check(data)
	if err != nil {
		return 0
	}
	scaled := int64(min(config.Width, maxSide)) * int64(min(config.Height, maxSide))
	return decodingMemory(f, config, data) + scaledFactor*scaled + encodingMemory
}

// decodingMemory returns the bytes that decoding an image takes.
func decodingMemory(f format, config image.Config, data []byte) int64 {
	pixels := int64(config.Width) * int64(config.Height)
	switch f.mediaType {
	case "image/jpeg":
		return int64(float64(pixels) * jpegBytesPerPixel(data))
	case "image/gif":
		return 2 * pixels // an interlaced one is copied
	case "image/webp":
		if config.ColorModel == color.YCbCrModel {
			return 2 * pixels
		}
		return 6 * pixels
	}
	perPixel := int64(4)
	if _, indexed := config.ColorModel.(color.Palette); indexed {
		perPixel = 1
	}
	const depthAt, interlaceAt = 24, 28 // in a PNG's header
	if data[depthAt] == 16 {
		perPixel *= 2
	}
	if data[interlaceAt] != 0 {
		perPixel *= 2
	}
	return perPixel * pixels
}

// jpegBytesPerPixel reads the frame header. If it finds none, it assumes the worst.
func jpegBytesPerPixel(data []byte) float64 {
	const (
		baseline, extended, progressive = 0xc0, 0xc1, 0xc2
		componentsAt, componentSize     = 10, 3
		// A progressive image keeps an int32 for each sample until its last scan.
		coefficientSize = 4
		convertedSize   = 4
	)
	for rest := data[2:]; len(rest) >= 4 && rest[0] == 0xff; {
		marker := rest[1]
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end > len(rest) {
			break
		}
		if marker != baseline && marker != extended && marker != progressive || end <= componentsAt {
			rest = rest[end:]
			continue
		}
		components := rest[componentsAt:end]
		samples, densest := 0, 1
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
