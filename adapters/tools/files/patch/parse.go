package patch

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

const (
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
	addFile    = "*** Add File:"
	deleteFile = "*** Delete File:"
	updateFile = "*** Update File:"
	moveTo     = "*** Move to:"
	endOfFile  = "*** End of File"
)

const (
	maxFiles = 500
	// maxSearches bounds the hunks and headers of a patch, since each may pass over its whole file.
	maxSearches = 2000
)

// wrapperStart matches the first line of a here-document, which some models put around a patch.
var wrapperStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:apply_?patch\s*)?<<\s*['"]?(\w+)['"]?$`)
})

// lineNumbers matches what follows @@ in a unified diff.
var lineNumbers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ -\d+(?:,\d+)? \+\d+(?:,\d+)?(?: @@|$)`)
})

type parser struct {
	lines []string
	// at is the index of the next line.
	at       int
	searches int
}

// Parse returns the sections of a patch. Its error names a line of the patch.
func Parse(patchText string) ([]File, error) {
	p := newParser(patchText)
	if p.at >= len(p.lines) {
		return nil, errors.New("the patch is empty; it must start with the line " + beginPatch)
	}
	if p.trimmed() != beginPatch {
		return nil, p.errorf("the patch must start with the line %s", beginPatch)
	}
	last := len(p.lines) - 1
	if strings.TrimRight(p.lines[last], " \t\r") != endPatch {
		p.at = last
		return nil, p.errorf("the last line must be %s, with nothing before it on that line. "+
			"If the patch was cut off, send it again, as several smaller patches if need be", endPatch)
	}
	var files []File
	for p.at < last {
		line := p.trimmed()
		if line == "" || line == endPatch || (line == beginPatch && p.betweenPatches()) {
			p.at++
			continue
		}
		if len(files) == maxFiles {
			return nil, p.errorf("a patch may name %d files; send the rest in another patch", maxFiles)
		}
		file, err := p.file()
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, p.errorf("the patch names no file; add a section that starts with %s, %s or %s", updateFile, addFile, deleteFile)
	}
	return files, nil
}

// newParser splits a patch into lines, and leaves out the blank lines and the wrapper around it.
func newParser(patchText string) *parser {
	p := &parser{lines: strings.Split(text.StripBOM(patchText), "\n")}
	p.trimBlankLines()
	if p.at >= len(p.lines) {
		return p
	}
	if strings.HasSuffix(p.lines[p.at], "\r") { // otherwise a CR is part of what a line adds
		for i, line := range p.lines {
			p.lines[i] = strings.TrimSuffix(line, "\r")
		}
	}
	closing := "```"
	match := wrapperStart().FindStringSubmatch(p.trimmed())
	if match != nil {
		closing = match[1]
	} else if !strings.HasPrefix(p.trimmed(), closing) {
		return p
	}
	p.at++
	if strings.TrimSpace(p.lines[len(p.lines)-1]) == closing {
		p.lines = p.lines[:len(p.lines)-1]
	}
	p.trimBlankLines()
	return p
}

func (p *parser) trimBlankLines() {
	for len(p.lines) > 0 && isBlank(p.lines[len(p.lines)-1]) {
		p.lines = p.lines[:len(p.lines)-1]
	}
	for p.at < len(p.lines) && isBlank(p.lines[p.at]) {
		p.at++
	}
}

// betweenPatches reports whether no patch is open. One that starts inside another means
// that the other was cut off.
func (p *parser) betweenPatches() bool {
	for _, line := range slices.Backward(p.lines[:p.at]) {
		line = strings.TrimSpace(line)
		if line != "" {
			return line == endPatch || strings.HasPrefix(line, "```") || wrapperStart().MatchString(line)
		}
	}
	return true
}

func (p *parser) trimmed() string { return strings.TrimSpace(p.lines[p.at]) }

// atMarker reports whether the next line starts with ***. The last line does, so no loop runs past it.
func (p *parser) atMarker() bool { return strings.HasPrefix(p.lines[p.at], "***") }

func (p *parser) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d of the patch (%s): %s", p.at+1, quote(p.lines[p.at]), fmt.Sprintf(format, args...))
}

// path takes a line that starts with a marker, and returns the rest of it.
func (p *parser) path(marker string) (string, error) {
	path := strings.TrimSpace(strings.TrimPrefix(p.trimmed(), marker))
	if path == "" || strings.HasSuffix(path, "/") {
		return "", p.errorf("give the path of a file after %s", marker)
	}
	p.at++
	return path, nil
}

func (p *parser) file() (File, error) {
	line := p.trimmed()
	switch {
	case strings.HasPrefix(line, addFile):
		return p.addition()
	case strings.HasPrefix(line, updateFile):
		return p.update()
	case strings.HasPrefix(line, deleteFile):
		path, err := p.path(deleteFile)
		return File{Action: Delete, Path: path}, err
	case strings.HasPrefix(line, moveTo):
		return File{}, p.errorf("%s must come right after a line that starts with %s", moveTo, updateFile)
	}
	return File{}, p.errorf("expected %s, %s or %s with a path, or %s", updateFile, addFile, deleteFile, endPatch)
}

func (p *parser) addition() (File, error) {
	path, err := p.path(addFile)
	if err != nil {
		return File{}, err
	}
	var content strings.Builder
	emptyLines := 0 // without a +; they count only if more content follows
	for ; !p.atMarker(); p.at++ {
		line, marked := strings.CutPrefix(p.lines[p.at], "+")
		switch {
		case marked:
			content.WriteString(strings.Repeat("\n", emptyLines) + line + "\n")
			emptyLines = 0
		case isBlank(line):
			emptyLines++
		default:
			return File{}, p.errorf("start each line of a new file with +")
		}
	}
	if p.trimmed() == endOfFile {
		p.at++
	}
	return File{Action: Add, Path: path, Content: content.String()}, nil
}

func (p *parser) update() (File, error) {
	start := p.at
	path, err := p.path(updateFile)
	if err != nil {
		return File{}, err
	}
	file := File{Action: Update, Path: path}
	p.skipBlankLines()
	if strings.HasPrefix(p.lines[p.at], moveTo) {
		file.MoveTo, err = p.path(moveTo)
		if err != nil {
			return File{}, err
		}
	}
	changes := file.MoveTo != ""
	for p.skipBlankLines(); !p.atMarker(); p.skipBlankLines() {
		hunk, err := p.hunk()
		if err != nil {
			return File{}, err
		}
		if len(hunk.Lines) > 0 {
			file.Hunks = append(file.Hunks, hunk)
		}
		changes = changes || slices.ContainsFunc(hunk.Lines, func(line Line) bool { return line.Mark != Kept })
	}
	if !changes {
		p.at = start
		return File{}, p.errorf("this section changes nothing; start the lines to remove with - and the lines to add with +")
	}
	return file, nil
}

func (p *parser) skipBlankLines() {
	for p.lines[p.at] == "" {
		p.at++
	}
}

func (p *parser) hunk() (Hunk, error) {
	hunk := Hunk{PatchLine: p.at + 1}
	numbered := false
	for ; strings.HasPrefix(p.lines[p.at], "@@"); p.at++ {
		header := p.lines[p.at][len("@@"):]
		numbers := lineNumbers().FindString(header)
		numbered = numbered || numbers != ""
		header = strings.TrimSuffix(strings.TrimRight(header[len(numbers):], " \t\r"), " @@")
		if !isBlank(header) {
			hunk.Headers = append(hunk.Headers, strings.TrimPrefix(header, " "))
		}
	}
	p.searches += 1 + len(hunk.Headers)
	if p.searches > maxSearches {
		return Hunk{}, p.errorf("a patch may have %d hunks and @@ headers; send the rest in another patch", maxSearches)
	}
	var err error
	hunk.Lines, err = p.hunkLines()
	if err != nil {
		return Hunk{}, err
	}
	if p.trimmed() == endOfFile {
		hunk.AtEnd = true
		p.at++
	}
	if numbered && !hunk.AtEnd && len(hunk.Old()) == 0 {
		p.at = hunk.PatchLine - 1
		return Hunk{}, p.errorf("line numbers mean nothing in this format; give the lines around the new ones, each after a space")
	}
	return hunk, nil
}

func (p *parser) hunkLines() ([]Line, error) {
	var lines []Line
	marked := 0 // how many lines there are up to the last that has a mark
	for ; !p.atMarker() && !strings.HasPrefix(p.lines[p.at], "@@"); p.at++ {
		line := p.lines[p.at]
		if line == "" || line == "\r" {
			lines = append(lines, Line{Mark: Kept})
			continue
		}
		mark := Mark(line[0])
		if mark != Kept && mark != Removed && mark != Added {
			return nil, p.errorf("start each line of a hunk with a space to keep it, - to remove it or + to add it")
		}
		lines = append(lines, Line{Mark: mark, Text: line[1:]})
		marked = len(lines)
	}
	if len(Hunk{Lines: lines[:marked]}.Old()) == 0 { // the empty lines at the end only set the hunk apart
		return lines[:marked], nil
	}
	return lines, nil
}

// quote shows a line in an error. A long line is left out, since cutting it could split a
// secret, which would then not be redacted.
func quote(line string) string {
	if len(line) > maxQuotedBytes {
		return "a long line"
	}
	return fmt.Sprintf("%q", line)
}
