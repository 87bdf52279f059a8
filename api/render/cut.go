package render

import "unicode/utf8"

// Prefix returns the start of a text, of at most maxBytes, without splitting a character.
func Prefix(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	end := max(maxBytes, 0)
	for end > max(maxBytes-utf8.UTFMax+1, 0) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// Suffix returns the end of a text, of at most maxBytes, without splitting a character.
func Suffix(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	start := len(text) - max(maxBytes, 0)
	for last := min(start+utf8.UTFMax-1, len(text)); start < last && !utf8.RuneStart(text[start]); {
		start++
	}
	return text[start:]
}

// Shorten keeps the start and the end of a text within maxBytes, and marks the gap
// for a model.
func Shorten(text string, maxBytes int) string {
	const gap = "\n[… cut to fit the context window …]\n"
	if len(text) <= maxBytes {
		return text
	}
	half := max(maxBytes-len(gap), 0) / 2
	return Prefix(text, half) + gap + Suffix(text, half)
}
