package gitignore

import "strings"

// pattern is one line of an ignore file. Like git, it matches bytes.
type pattern struct {
	negated, dirOnly bool
	// anchored patterns match the whole path; others have one part, for the name.
	anchored bool
	parts    []part
}

// part is what stands between two slashes of a pattern. anyDepth is set if that is **.
type part struct {
	anyDepth bool
	tokens   []token
}

// token matches any run of bytes, one byte of a set, or one given byte.
type token struct {
	set  *byteSet
	star bool
	char byte
}

// parse fails for a line that can match nothing: blank, comment or malformed.
func parse(line string) (p pattern, ok bool) {
	if strings.HasPrefix(line, "#") {
		return p, false
	}
	line, p.negated = strings.CutPrefix(trimSpaces(line), "!")
	line, p.dirOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")
	if line == "" {
		return p, false
	}
	for more := true; more; {
		var next part
		next, line, more, ok = parsePart(line)
		if !ok {
			return p, false
		}
		if next.anyDepth && !more && p.anchored {
			// A final ** needs something to match.
			p.parts = append(p.parts, part{tokens: next.tokens})
		}
		p.parts = append(p.parts, next)
	}
	return p, true
}

// trimSpaces drops trailing spaces that no backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

// parsePart reads a part from the start of s. more says that a slash follows it, and rest
// is the text after that slash. ok is false if the part is malformed.
func parsePart(s string) (p part, rest string, more, ok bool) {
	stars := 0
	for s != "" && !more {
		t := token{char: s[0]}
		s = s[1:]
		switch t.char {
		case '*':
			t.star = true
			stars++
		case '?':
			t.set = new(byteSet).inverted()
		case '[':
			t.set, s, ok = parseSet(s)
			if !ok {
				return p, "", false, false
			}
		case '\\':
			if s == "" {
				return p, "", false, false
			}
			t.char = s[0]
			s = s[1:]
		}
		more = t.char == '/'
		if !more {
			p.tokens = append(p.tokens, t)
		}
	}
	p.anyDepth = stars >= 2 && stars == len(p.tokens)
	return p, s, more, true
}

func (p *pattern) matches(path, name string) bool {
	if !p.anchored {
		return p.parts[0].matches(name)
	}
	// As with stars in a name, only the latest ** ever needs another try.
	i := 0
	retry := -1     // the index of the part after the latest **
	retryPath := "" // the rest of the path that was last tried against that part
	for path != "" {
		first, rest, _ := strings.Cut(path, "/")
		switch {
		case i < len(p.parts) && p.parts[i].anyDepth:
			i++
			retry = i
			retryPath = path
		case i < len(p.parts) && p.parts[i].matches(first):
			i++
			path = rest
		case retry >= 0:
			_, retryPath, _ = strings.Cut(retryPath, "/")
			i = retry
			path = retryPath
		default:
			return false
		}
	}
	return i == len(p.parts) || (i == len(p.parts)-1 && p.parts[i].anyDepth)
}

func (p *part) matches(name string) bool {
	tokens := p.tokens
	// Most patterns are a name or an extension, and fail on the last byte.
	if n := len(tokens); n > 0 && name != "" && !tokens[n-1].star && !tokens[n-1].matches(name[len(name)-1]) {
		return false
	}
	i := 0
	retry := -1  // the index of the token after the latest star
	retryAt := 0 // the offset in name that was last tried against that token
	for at := 0; at < len(name); {
		switch {
		case i < len(tokens) && tokens[i].star:
			i++
			retry = i
			retryAt = at
		case i < len(tokens) && tokens[i].matches(name[at]):
			i++
			at++
		case retry >= 0:
			retryAt++
			i = retry
			at = retryAt
		default:
			return false
		}
	}
	for i < len(tokens) && tokens[i].star {
		i++
	}
	return i == len(tokens)
}

func (t token) matches(b byte) bool {
	if t.set != nil {
		return t.set.has(b)
	}
	return t.char == b
}
