package tui

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// blanks separate words. Other spaces do not, such as the narrow space that macOS puts
// in the name of a screenshot.
const blanks = " \t\n"

// mentionOf returns the way to write a path in a prompt.
func mentionOf(path string) string { return "@" + escapePath(path) }

// escapePath writes a path as one word that cutWord reads back. The word goes into a
// prompt, not to a shell.
func escapePath(path string) string {
	return strings.NewReplacer(`\`, `\\`, " ", `\ `, "\t", "\\\t", `'`, `\'`, `"`, `\"`).Replace(path)
}

// mentionedImages returns the paths of images that follow an @ at the start of a word.
func mentionedImages(text string) (paths []string) {
	for {
		at := strings.IndexByte(text, '@')
		if at < 0 {
			return paths
		}
		startsWord := at == 0 || strings.IndexByte(blanks+`("'`, text[at-1]) >= 0
		text = text[at+1:]
		if !startsWord {
			text = strings.TrimLeft(text, "@")
			continue
		}
		var word string
		word, text = cutWord(text)
		path := strings.TrimRight(word, `'",.?!:;)`)
		if isImage(path) {
			paths = append(paths, path)
		}
	}
}

// droppedPaths returns the files that a paste names, if it holds nothing else. They
// may be quoted, escaped, file:// addresses, or stand bare on a line each.
func droppedPaths(paste string) (paths []string) {
	for line := range strings.Lines(paste) {
		line = strings.Trim(line, blanks)
		path, exists := existingPath(line)
		if exists {
			paths = append(paths, path)
			continue
		}
		for line != "" {
			word, rest := cutWord(line)
			path, exists = existingPath(word)
			if !exists {
				return nil
			}
			paths = append(paths, path)
			line = strings.TrimLeft(rest, blanks)
		}
	}
	return paths
}

// existingPath returns the absolute path that a word names, if a file is there.
func existingPath(word string) (path string, exists bool) {
	path = expandHome(word)
	if strings.HasPrefix(word, "file://") {
		address, err := url.Parse(word)
		if err != nil {
			return "", false
		}
		path = address.Path
	}
	if !filepath.IsAbs(path) {
		return "", false
	}
	_, err := os.Stat(path)
	return path, err == nil
}

func expandHome(path string) string {
	below, inHome := strings.CutPrefix(path, "~/")
	if !inHome {
		return path
	}
	return filepath.Join(os.Getenv("HOME"), below)
}

// cutWord takes the first word off a text, and undoes its quotes and backslashes as
// a shell would. Quotes count only in a word that begins with one, so that an
// apostrophe is only that, and they end with the line.
func cutWord(text string) (word, rest string) {
	var plain strings.Builder
	var quote byte
	quoted := strings.HasPrefix(text, `'`) || strings.HasPrefix(text, `"`)
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\n' || quote == 0 && strings.IndexByte(blanks, c) >= 0:
			return plain.String(), text[i:]
		case c == '\\' && quote != '\'' && i+1 < len(text):
			i++
			plain.WriteByte(text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && quoted && (c == '\'' || c == '"'):
			quote = c
		default:
			plain.WriteByte(c)
		}
	}
	return plain.String(), ""
}
