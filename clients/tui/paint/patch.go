package paint

import (
	"cmp"
	"strconv"
	"strings"
)

// A LineKind says what a line of a diff is.
type LineKind int

// The kinds of lines.
const (
	Unchanged LineKind = iota
	Added
	Removed
	// Gap stands for the lines that are left out between two hunks.
	Gap
	// Remark is any other text, such as "No newline at end of file".
	Remark
)

// A DiffLine is one line of a file's diff.
type DiffLine struct {
	Kind LineKind
	// Number is the line's number in the old file if it was removed, else in the new file.
	// It is 0 for a gap and a remark.
	Number int
	// Text is as in the file, and so is not safe for a terminal.
	Text string
}

// A FilePatch is the part of a diff that is about one file.
type FilePatch struct {
	// Path is the file's last name. It is empty if the diff names no file.
	Path  string
	Lines []DiffLine

	oldPath          string
	created, deleted bool
	copied, binary   bool
	// oldMode and newMode are in octal, as git writes them.
	oldMode, newMode string
}

const noFile = "/dev/null"

// ParsePatch reads a unified diff, with or without git's headers. Any text is accepted, and
// what is not understood becomes a remark. Libraries refuse a diff that was cut short, as
// those of large changes are.
func ParsePatch(text string) []*FilePatch {
	p := patchParser{}
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		p.read(line, text)
	}
	return p.files
}

// A patchPart is where in a file's patch the parser is.
type patchPart int

const (
	inBody patchPart = iota
	inGitHeader
	atNewName
	inBinaryData
)

type patchParser struct {
	files []*FilePatch
	part  patchPart
	// fromGit says that the names of the current file start with a/ and b/.
	fromGit bool
	// inHunks says that the current file has had a hunk's header.
	inHunks bool
	// left counts the lines of the hunk that are still to come.
	left                 hunk
	oldNumber, newNumber int
}

func (p *patchParser) startFile() {
	*p = patchParser{files: append(p.files, &FilePatch{})}
}

func (p *patchParser) file() *FilePatch {
	if len(p.files) == 0 {
		p.startFile()
	}
	return p.files[len(p.files)-1]
}

// read takes one line. rest is the text after it.
func (p *patchParser) read(line, rest string) {
	switch {
	case strings.HasPrefix(line, "diff --git "):
		p.startFile()
		p.part = inGitHeader
		p.fromGit = true
		names := strings.TrimPrefix(line, "diff --git ")
		// The two names are equal unless further lines give them, so the second starts in the middle.
		p.file().Path = p.name(strings.TrimPrefix(names[len(names)/2:], " "), "b/")
	case p.part == inBinaryData:
	case p.part == atNewName:
		p.part = inBody
		p.setNewName(p.name(strings.TrimPrefix(line, "+++ "), "b/"))
	case strings.HasPrefix(line, "--- ") && strings.HasPrefix(rest, "+++ ") && p.left.oldLines <= 0:
		if p.part != inGitHeader {
			p.startFile()
		}
		p.part = atNewName
		p.file().oldPath = p.name(strings.TrimPrefix(line, "--- "), "a/")
	case p.part == inGitHeader && p.readGitHeader(line):
	default:
		p.part = inBody
		p.readBody(line)
	}
}

// name reads the name of a file, which may be quoted, or be followed by a tab and a date.
func (p *patchParser) name(text, gitPrefix string) string {
	text, _, _ = strings.Cut(strings.TrimSuffix(text, "\r"), "\t")
	unquoted, err := strconv.Unquote(text)
	if err == nil && text[0] == '"' {
		text = unquoted
	}
	if p.fromGit {
		return strings.TrimPrefix(text, gitPrefix)
	}
	return text
}

func (p *patchParser) setNewName(name string) {
	file := p.file()
	file.Path = name
	if name == noFile {
		file.deleted = true
		file.Path = file.oldPath
	}
	if file.oldPath == noFile {
		file.created = true
		file.oldPath = ""
	}
}

// readGitHeader reports whether a line is one of git's headers.
func (p *patchParser) readGitHeader(line string) bool {
	file := p.file()
	var value string
	is := func(header string) bool {
		var found bool
		value, found = strings.CutPrefix(line, header)
		return found
	}
	switch {
	case is("old mode "):
		file.oldMode = value
	case is("new mode "):
		file.newMode = value
	case is("new file mode "):
		file.created = true
		file.newMode = value
	case is("deleted file mode "):
		file.deleted = true
	case is("rename from "):
		file.oldPath = p.name(value, "")
	case is("copy from "):
		file.copied = true
		file.oldPath = p.name(value, "")
	case is("rename to "), is("copy to "):
		file.Path = p.name(value, "")
	case is("Binary files "):
		file.binary = true
	case is("GIT binary patch"):
		file.binary = true
		p.part = inBinaryData
	default:
		return is("index ") || is("similarity index ") || is("dissimilarity index ")
	}
	return true
}

func (p *patchParser) readBody(line string) {
	file := p.file()
	add := func(kind LineKind, number int, text string) {
		file.Lines = append(file.Lines, DiffLine{Kind: kind, Number: number, Text: text})
	}
	words := strings.SplitN(line, " ", 5)
	switch {
	case len(words) >= 4 && words[0] == "@@" && words[3] == "@@":
		if p.inHunks {
			add(Gap, 0, strings.Join(words[4:], ""))
		}
		p.inHunks = true
		p.left = hunk{rangeLength(words[1]), rangeLength(words[2])}
		p.oldNumber = rangeStart(words[1])
		p.newNumber = rangeStart(words[2])
	case strings.HasPrefix(line, `\ `):
		if !strings.HasPrefix(line, `\ No newline`) {
			p.left = hunk{} // The hunk may have been cut short.
		}
		add(Remark, 0, line[len(`\ `):])
	case p.inHunks && strings.HasPrefix(line, "-"):
		add(Removed, p.oldNumber, line[1:])
		p.oldNumber++
		p.left.oldLines--
	case p.inHunks && strings.HasPrefix(line, "+"):
		add(Added, p.newNumber, line[1:])
		p.newNumber++
	case p.inHunks && strings.HasPrefix(line, " "), p.left.oldLines > 0 && line == "":
		add(Unchanged, p.newNumber, strings.TrimPrefix(line, " "))
		p.oldNumber++
		p.newNumber++
		p.left.oldLines--
	default:
		add(Remark, 0, line)
	}
}

// rangeStart reads "-12,3" as 12.
func rangeStart(lines string) int {
	start, _, _ := strings.Cut(strings.TrimLeft(lines, "-+"), ",")
	n, _ := strconv.ParseUint(start, 10, 31)
	return int(n)
}

// Facts says in words what the lines cannot show, such as a rename or a new mode. Paths
// are given relative to dir. The words are not safe for a terminal.
func (f *FilePatch) Facts(dir string) []string {
	var facts []string
	moved := f.oldPath != "" && f.oldPath != f.Path
	switch {
	case f.created:
		facts = append(facts, "new "+cmp.Or(kindOfMode(f.newMode), "file"))
	case f.deleted:
		facts = append(facts, "deleted")
	case moved && f.copied:
		facts = append(facts, "copied from "+relative(f.oldPath, dir))
	case moved:
		facts = append(facts, "renamed from "+relative(f.oldPath, dir))
	}
	switch {
	case f.oldMode == "":
	case f.oldMode == "100644" && f.newMode == "100755":
		facts = append(facts, "made executable")
	case f.oldMode == "100755" && f.newMode == "100644":
		facts = append(facts, "no longer executable")
	default:
		facts = append(facts, "mode "+strings.TrimPrefix(f.oldMode, "100")+" became "+strings.TrimPrefix(f.newMode, "100"))
	}
	if f.binary {
		facts = append(facts, "binary")
	}
	return facts
}

func kindOfMode(mode string) string {
	switch mode {
	case "100755":
		return "executable file"
	case "120000":
		return "link"
	}
	return ""
}

func relative(path, dir string) string {
	if dir == "" {
		return path
	}
	return strings.TrimPrefix(path, dir+"/")
}
