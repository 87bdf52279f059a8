package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
)

// minSecret keeps placeholder keys such as "ollama" from being cut out of
// ordinary text.
const minSecret = 12

// Redacted stands in the place of a secret.
const Redacted = "[redacted]"

// Secrets are values that must reach neither the log nor the model. A value of
// this type does not change.
type Secrets []secret

// secret is a text to remove and what replaces it.
type secret struct{ text, mark []byte }

// NewSecrets returns the values that are long enough to be credentials.
func NewSecrets(values ...string) Secrets { return Secrets(nil).With(values...) }

// With returns s and those values that are long enough to be credentials.
func (s Secrets) With(values ...string) Secrets {
	for _, value := range values {
		if len(value) >= minSecret {
			s = s.withValue(value)
		}
	}
	return s
}

// withValue adds a value as it is, and as it is written in JSON, in a URL, and
// between the quotes that a shell prints.
func (s Secrets) withValue(value string) Secrets {
	singleQuoted := strings.ReplaceAll(value, "'", `'\''`)
	doubleQuoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(value)
	for _, form := range []string{value, inJSON(value), inURL(value), singleQuoted, doubleQuoted} {
		s = s.Plus(Secrets{{[]byte(form), []byte(Redacted)}})
	}
	return s
}

// withBetween adds a value that counts as a secret only between two texts.
func (s Secrets) withBetween(before, value, after string) Secrets {
	return s.Plus(Secrets{{[]byte(before + value + after), []byte(before + Redacted + after)}})
}

// inJSON returns a text as it stands between the quotes of a JSON string.
func inJSON(text string) string {
	quoted, _ := api.Encode(text) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}

// inURL returns a text as it stands in the query of a URL.
func inURL(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b < utf8.RuneSelf && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) || strings.IndexByte("-_.~", b) >= 0) {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	return escaped.String()
}

// Plus returns the secrets of both.
func (s Secrets) Plus(more Secrets) Secrets {
	all := slices.Clip(s)
	for _, added := range more {
		if !slices.ContainsFunc(all, func(known secret) bool { return bytes.Equal(known.text, added.text) }) {
			all = append(all, added)
		}
	}
	if len(all) > len(s) { // the longest go first, since one may hold another
		slices.SortStableFunc(all, func(a, b secret) int { return cmp.Compare(len(b.text), len(a.text)) })
	}
	return all
}

// Redact replaces every secret in text.
func (s Secrets) Redact(text string) string {
	for _, one := range s {
		text = strings.ReplaceAll(text, string(one.text), string(one.mark))
	}
	return text
}

// RedactJSON replaces the secrets in the strings of a JSON text, and leaves every
// other byte as it is.
func (s Secrets) RedactJSON(text []byte) []byte {
	return s.redactStrings(text, func(jsonString) bool { return true })
}

// RedactEvent is RedactJSON for the data of an event. It leaves the names of luc's
// own members, and the values of those that identify things, since to change one
// would break the log. Inside JSON that came from elsewhere, it leaves nothing.
func (s Secrets) RedactEvent(data []byte) []byte {
	identifiers := []string{
		"cwd", "workspace", "path", "from", "from_cwd", "branch", "add_dirs", "plugin_dirs", "mcp_configs", "model", "endpoint", "native",
		"call_id", "input_id", "approval_id", "question_id", "idempotency_key", "blob", "blobs", "sha256", "pin",
	}
	foreign := []string{"input", "metadata", "arguments", "context", "result", "output", "output_schema", "input_schema"}
	member, foreignBelow := "", math.MaxInt
	return s.redactStrings(data, func(found jsonString) bool {
		if found.depth > foreignBelow {
			return true
		}
		if !found.isName {
			return !slices.Contains(identifiers, member)
		}
		member = string(found.literal[1 : len(found.literal)-1])
		foreignBelow = math.MaxInt
		if slices.Contains(foreign, member) {
			foreignBelow = found.depth
		}
		return false
	})
}

// jsonString is a string in a JSON text.
type jsonString struct {
	// literal has the quotes.
	literal []byte
	// isName says that it names a member. depth counts the objects around it.
	isName bool
	depth  int
}

// redactStrings shows each string to chosen, in order, and redacts those that it picks.
func (s Secrets) redactStrings(text []byte, chosen func(jsonString) bool) []byte {
	present := slices.ContainsFunc(s, func(one secret) bool { return bytes.Contains(text, one.text) })
	if !present && (len(s) == 0 || !isOddlyEscaped(text)) {
		return text
	}
	var out []byte
	copied, last, depth := 0, 0, 0
	for start, end := nextString(text, 0); start >= 0; start, end = nextString(text, end) {
		depth += bytes.Count(text[last:start], []byte("{")) - bytes.Count(text[last:start], []byte("}"))
		last = end
		isName := bytes.HasPrefix(bytes.TrimLeft(text[end:], " \t\r\n"), []byte(":"))
		if !chosen(jsonString{text[start:end], isName, depth}) {
			continue
		}
		if clean := s.redactLiteral(text[start:end]); clean != nil {
			out = append(append(out, text[copied:start]...), clean...)
			copied = end
		}
	}
	if out == nil {
		return text
	}
	return append(out, text[copied:]...)
}

// isOddlyEscaped reports whether JSON could hold a secret in a form that Secrets does not list.
func isOddlyEscaped(text []byte) bool {
	return bytes.Contains(text, []byte(`\u`)) || bytes.Contains(text, []byte(`\/`)) || bytes.Contains(text, []byte(`\\`))
}

// nextString returns the bounds, with the quotes, of the first JSON string that
// starts at or after from. start is -1 if there is none.
func nextString(text []byte, from int) (start, end int) {
	start = bytes.IndexByte(text[from:], '"')
	if start < 0 {
		return -1, 0
	}
	start += from
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return start, i + 1
		}
	}
	return -1, 0
}

// redactLiteral returns a JSON string without its secrets, or nil if it has none.
func (s Secrets) redactLiteral(literal []byte) []byte {
	if !isOddlyEscaped(literal) && !slices.ContainsFunc(s, func(one secret) bool { return bytes.Contains(literal, one.text) }) {
		return nil
	}
	var text string
	if json.Unmarshal(literal, &text) != nil {
		return nil
	}
	clean := s.Redact(text)
	if clean == text {
		return nil
	}
	encoded, _ := api.Encode(clean) // a string always encodes
	return encoded
}

// WouldOverwrite reports whether changing a file would put the mark that the model was
// shown in the place of a secret.
func (s Secrets) WouldOverwrite(before, after []byte) bool {
	mark := []byte(Redacted)
	lost := func(one secret) bool { return bytes.Count(after, one.text) < bytes.Count(before, one.text) }
	return bytes.Count(after, mark) > bytes.Count(before, mark) && slices.ContainsFunc(s, lost)
}

func (s Secrets) redact(text []byte) []byte {
	for _, one := range s {
		if bytes.Contains(text, one.text) {
			text = bytes.ReplaceAll(text, one.text, one.mark)
		}
	}
	return text
}

// streamRedactor removes secrets from text that arrives in pieces. Each secret is a
// stage that holds back what could be its start; a last one holds back half a rune.
type streamRedactor struct{ held [][]byte }

// next returns the text that is now safe: at the end, all of it.
func (r *streamRedactor) next(s Secrets, text []byte, end bool) []byte {
	if r.held == nil {
		r.held = make([][]byte, len(s)+1)
	}
	for i, held := range r.held {
		if len(held) > 0 {
			text = slices.Concat(held, text)
		}
		safe := wholeRunes(text)
		if i < len(s) {
			text = s[i : i+1].redact(text)
			safe = text[:len(text)-partialMatchLength(text, s[i].text)]
		}
		if !end {
			r.held[i] = bytes.Clone(text[len(safe):])
			text = safe
		}
	}
	return text
}

// partialMatchLength returns how many bytes at the end of text could begin the secret.
func partialMatchLength(text, secret []byte) int {
	n := min(len(secret)-1, len(text))
	for !bytes.HasSuffix(text, secret[:n]) {
		n--
	}
	return n
}

// RedactingBlobs returns blobs into which no secret can be written.
func (s Secrets) RedactingBlobs(blobs Blobs) Blobs { return redactingBlobs{blobs, s} }

type redactingBlobs struct {
	Blobs
	secrets Secrets
}

func (g redactingBlobs) Create() (string, io.WriteCloser, error) {
	id, w, err := g.Blobs.Create()
	if err != nil {
		return "", nil, err
	}
	return id, &redactingBlob{WriteCloser: w, secrets: g.secrets}, nil
}

type redactingBlob struct {
	io.WriteCloser
	secrets  Secrets
	redactor streamRedactor
}

func (b *redactingBlob) Write(p []byte) (int, error) {
	if _, err := b.WriteCloser.Write(b.redactor.next(b.secrets, p, false)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (b *redactingBlob) Close() error {
	_, err := b.WriteCloser.Write(b.redactor.next(b.secrets, nil, true))
	return errors.Join(err, b.WriteCloser.Close())
}
