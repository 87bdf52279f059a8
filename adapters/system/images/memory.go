package images

import (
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
	f, config, err := readHeader(data)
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
		return 2 * pixels // an interlaced image is copied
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
