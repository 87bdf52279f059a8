package differ

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

// shortIDDigits is how much of an object id a text patch has. A binary patch needs all of it.
const shortIDDigits = 12

// appendHeader appends the line "diff --git" and the extended header lines.
func (c change) appendHeader(out []byte, sameData bool) []byte {
	oldMode := gitMode(c.before)
	newMode := gitMode(c.after)
	out = fmt.Appendf(out, "diff --git %s %s\n", gitPath("a/", c.before.Path), gitPath("b/", c.after.Path))
	switch {
	case !c.before.Exists():
		out = fmt.Appendf(out, "new file mode %s\n", newMode)
	case !c.after.Exists():
		out = fmt.Appendf(out, "deleted file mode %s\n", oldMode)
	case oldMode != newMode:
		out = fmt.Appendf(out, "old mode %s\nnew mode %s\n", oldMode, newMode)
	}
	if c.before.Path != c.after.Path {
		if sameData {
			out = append(out, "similarity index 100%\n"...)
		}
		out = fmt.Appendf(out, "rename from %s\nrename to %s\n", gitPath("", c.before.Path), gitPath("", c.after.Path))
	}
	// Git needs a renamed link's mode to know that it goes away, if a folder takes its place.
	if sameData && c.before.Exists() && c.after.Exists() && c.before.Kind != api.KindLink {
		return out
	}
	digits := shortIDDigits
	if c.binary {
		digits = 2 * sha1.Size
	}
	out = fmt.Appendf(out, "index %s..%s", objectID(c.before)[:digits], objectID(c.after)[:digits])
	if oldMode == newMode {
		out = append(out, " "+newMode...)
	}
	return append(out, '\n')
}

func gitMode(v workspace.Version) string {
	switch {
	case !v.Exists():
		return ""
	case v.Kind == api.KindLink:
		return "120000"
	case v.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// objectID returns git's name for a version's content.
func objectID(v workspace.Version) string {
	if !v.Exists() {
		return strings.Repeat("0", 2*sha1.Size)
	}
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(v.Data))
	hash.Write(v.Data)
	return hex.EncodeToString(hash.Sum(nil))
}

// label names a version after --- or +++. A tab marks the end of a name that has spaces.
func label(prefix string, v workspace.Version) string {
	if !v.Exists() {
		return "/dev/null"
	}
	name := gitPath(prefix, v.Path)
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// gitPath spells a path of an api.PathChange as git does.
func gitPath(prefix, path string) string {
	unquoted, err := strconv.Unquote(path)
	if err == nil && path[0] == '"' {
		path = unquoted
	}
	path = prefix + strings.TrimPrefix(path, "/")
	var escaped []byte
	for _, b := range []byte(path) {
		named := strings.IndexByte("\a\b\t\n\v\f\r\"\\", b)
		switch {
		case named >= 0:
			escaped = append(escaped, '\\', `abtnvfr"\`[named])
		case b < ' ' || b > '~':
			escaped = fmt.Appendf(escaped, `\%03o`, b)
		default:
			escaped = append(escaped, b)
		}
	}
	if len(escaped) == len(path) {
		return path
	}
	return `"` + string(escaped) + `"`
}
