package configfile

import (
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// Text returns a file's content as valid UTF-8, without a byte order mark.
func Text(data []byte) []byte { return text.Valid(text.Detect(data).Decode(data)) }

// Substitute replaces each ${name} that get knows. What it puts in is not read again.
func Substitute(template string, get func(name string) (string, bool)) string {
	var out strings.Builder
	for i, part := range strings.Split(template, "${") {
		if i > 0 {
			name, rest, closed := strings.Cut(part, "}")
			part = "${" + part
			if value, known := get(name); closed && known {
				part = value + rest
			}
		}
		out.WriteString(part)
	}
	return out.String()
}
