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

// attachMentions returns the content of each mentioned file that exists, is text and may be
// read. A file that is mentioned twice is attached once.
func attachMentions(ctx context.Context, s hook.Session, by string, mentions []string, f *filler) string {
	var attached strings.Builder
	seen := map[string]bool{}
	for _, mention := range mentions {
		path := resolveMention(s, mention)
		if path == "" || seen[path] || f.overflowed() {
			continue
		}
		seen[path] = true
		read, err := invokeTool(ctx, s, by, "Read", "file_path", path)
		if err == nil && read.Status == api.ToolOK && len(read.Images) == 0 {
			fmt.Fprintf(&attached, "\n\n<file path=%q>\n%s\n</file>", path, f.count(strings.TrimRight(read.Content, "\n")))
		}
	}
	return attached.String()
}

// resolveMention returns the file that a mention names, with or without an anchor and
// the punctuation after it. It returns "" if there is no such file.
func resolveMention(s hook.Session, mention string) string {
	for _, path := range markdown.CandidatePaths(mention) {
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			path = s.Facts().Getenv("HOME") + "/" + rest
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Dir, path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}
