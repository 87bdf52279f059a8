package skill

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/document/markdown"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// attach returns the mentioned files that exist, are text and may be read, each once.
func attach(ctx context.Context, s hook.Session, by string, mentions []string, v *values) string {
	var attached strings.Builder
	seen := map[string]bool{"": true}
	for _, mention := range mentions {
		path := mentioned(s, mention)
		if seen[path] || v.overflowed() {
			continue
		}
		seen[path] = true
		if read, err := invoke(ctx, s, by, "Read", "file_path", path); err == nil && read.Status == api.ToolOK && len(read.Images) == 0 {
			fmt.Fprintf(&attached, "\n\n<file path=%q>\n%s\n</file>", path, v.spend(strings.TrimRight(read.Content, "\n")))
		}
	}
	return attached.String()
}

// mentioned returns the file that a mention names, with or without an anchor and
// the punctuation after it, or "".
func mentioned(s hook.Session, mention string) string {
	for _, reading := range markdown.Readings(mention) {
		if rest, inHome := strings.CutPrefix(reading, "~/"); inHome {
			reading = s.Facts().Getenv("HOME") + "/" + rest
		}
		if !filepath.IsAbs(reading) {
			reading = filepath.Join(s.Dir, reading)
		}
		if info, err := os.Stat(reading); err == nil && info.Mode().IsRegular() {
			return reading
		}
	}
	return ""
}
