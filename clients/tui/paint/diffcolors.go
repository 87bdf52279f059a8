package paint

import (
	"image/color"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// A diffSide holds the roles of the added, or of the removed, lines of a diff.
type diffSide struct {
	sign string
	// tone colours the gutter.
	tone Role
	// text and lineFill are named as in a theme. wordFill is derived from lineFill.
	text, lineFill, wordFill Role
}

func addedSide() diffSide {
	return diffSide{sign: "+", tone: Success, text: "diff_add_fg", lineFill: "diff_add_bg", wordFill: "diff_add_word"}
}

func removedSide() diffSide {
	return diffSide{sign: "-", tone: Error, text: "diff_del_fg", lineFill: "diff_del_bg", wordFill: "diff_del_word"}
}

// diffFills are the default backgrounds of one side. The nearest of 256 colours to a faint
// tint is a grey, so those colours are chosen by hand.
type diffFills struct {
	line, word       string
	line256, word256 ansi.IndexedColor
}

// setDiffColors sets the backgrounds of diffs. Sixteen colours have none that text can be read on.
func (s *Style) setDiffColors(theme map[string]string, dark bool, profile colorprofile.Profile) {
	if profile < colorprofile.ANSI256 {
		return
	}
	if dark {
		s.setSideColors(addedSide(), diffFills{"#12301e", "#1f6636", 22, 28}, theme, profile)
		s.setSideColors(removedSide(), diffFills{"#3a171b", "#85292c", 52, 124}, theme, profile)
		return
	}
	s.setSideColors(addedSide(), diffFills{"#e0fae6", "#a0e8b2", 194, 120}, theme, profile)
	s.setSideColors(removedSide(), diffFills{"#ffebe9", "#ffbcba", 224, 217}, theme, profile)
}

func (s *Style) setSideColors(side diffSide, defaults diffFills, theme map[string]string, profile colorprofile.Profile) {
	line := ansi.XParseColor(defaults.line)
	word := ansi.XParseColor(defaults.word)
	themed := ansi.XParseColor(theme[string(side.lineFill)])
	switch {
	case themed != nil:
		line = themed
	case profile == colorprofile.ANSI256:
		line = defaults.line256
	}
	tone := ansi.XParseColor(theme[string(side.tone)])
	switch {
	case profile == colorprofile.ANSI256:
		word = defaults.word256
	case themed != nil && tone != nil:
		word = tint(themed, tone)
	}
	s.colors[side.lineFill] = ansi.Style{}.BackgroundColor(profile.Convert(line))[0]
	s.colors[side.wordFill] = ansi.Style{}.BackgroundColor(profile.Convert(word))[0]

	text := ansi.XParseColor(theme[string(side.text)])
	if text != nil {
		s.colors[side.text] = ansi.Style{}.ForegroundColor(profile.Convert(text))[0]
	}
}

// tint moves a colour a third of the way to another.
func tint(base, toward color.Color) color.Color {
	mix := func(from, to uint32) uint8 { return uint8((2*from + to) / 3 >> 8) }
	r, g, b, _ := base.RGBA()
	toR, toG, toB, _ := toward.RGBA()
	return color.RGBA{R: mix(r, toR), G: mix(g, toG), B: mix(b, toB), A: 0xff}
}

// sideFormats returns the formats of a changed line's gutter and of its changed words.
// Without backgrounds, reversed colours do their job.
func (s *Style) sideFormats(side diffSide) (gutter, word format) {
	if s.colors[side.lineFill] == "" {
		reversed := format{role: side.tone, attrs: reverse}
		return reversed, reversed
	}
	return format{role: side.tone, fill: side.lineFill}, format{role: side.text, fill: side.wordFill}
}
