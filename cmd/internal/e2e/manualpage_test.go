package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/luc-harness/luc/cmd/internal/rig"
)

// codeBlock is a fenced block of a page. A block of sh is run, and a block of text holds
// lines that the block before it prints. A comment just above a block changes that:
//
//	<!-- test: terminal -->        runs the block in a terminal
//	<!-- test: fails -->           expects the exit code 1
//	<!-- test: file PATH -->       saves the block as a file
//	<!-- test: not run, WHY -->    only checks that its commands and flags exist
type codeBlock struct {
	language string
	mark     string
	text     string
}

// manualPage holds the code of a page of the manual.
type manualPage struct {
	blocks []codeBlock
	// spans are the pieces of code within its sentences and tables.
	spans []string
}

var testMark = regexp.MustCompile(`^<!-- test: (.*) -->`)

// readManualPage reads a page, by its path from the repository's root.
func readManualPage(t *testing.T, path string) manualPage {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("../../..", path))
	must(t, err)
	var page manualPage
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	must(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			block := codeBlock{language: string(node.Language(source)), text: string(node.Lines().Value(source))}
			if comment, ok := node.PreviousSibling().(*ast.HTMLBlock); ok {
				if match := testMark.FindSubmatch(comment.Lines().Value(source)); match != nil {
					block.mark = string(match[1])
				}
			}
			page.blocks = append(page.blocks, block)
		case *ast.CodeSpan:
			if leaf, ok := node.FirstChild().(*ast.Text); ok {
				page.spans = append(page.spans, string(leaf.Value(source)))
			}
		}
		return ast.WalkContinue, nil
	}))
	return page
}

// reader follows a page as a user would: block by block, in one shell's directory.
// A scenario must take every block, so a new block cannot go untested.
type reader struct {
	// world's Repo is the directory that the reader is in.
	*world
	blocks []codeBlock
}

// open starts to read a page. The reader has luc on the PATH, and a name for git.
func (w *world) open(path string) *reader {
	w = w.with("PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"))
	w.put(filepath.Join(w.Home, ".gitconfig"), "[user]\nname = Reader\nemail = reader@example.com\n")
	r := &reader{world: w}
	for _, block := range readManualPage(w.t, path).blocks {
		if !strings.HasPrefix(block.mark, "not run, ") {
			r.blocks = append(r.blocks, block)
		}
	}
	w.t.Cleanup(func() {
		if len(r.blocks) > 0 && !w.t.Failed() && !w.t.Skipped() {
			w.t.Errorf("no step of the scenario takes this block of %s:\n%s", path, r.blocks[0].text)
		}
	})
	return r
}

// next saves the files that come first, and returns the following block, which must hold part.
func (r *reader) next(part string) codeBlock {
	r.t.Helper()
	for len(r.blocks) > 0 {
		block := r.blocks[0]
		r.blocks = r.blocks[1:]
		if path, ok := strings.CutPrefix(block.mark, "file "); ok {
			r.put(path, block.text)
			continue
		}
		if block.language != "sh" || !strings.Contains(block.text, part) {
			r.t.Fatalf("want a block of sh with %q, but the page has:\n%s", part, block.text)
		}
		return block
	}
	r.t.Fatalf("the page has no more blocks; want one with %q", part)
	return codeBlock{}
}

// run runs the next block, which must hold part. It returns the block's stdout and stderr together.
func (r *reader) run(part string) string {
	r.t.Helper()
	block := r.next(part)
	code, known := map[string]int{"": 0, "fails": 1}[block.mark]
	if !known {
		r.t.Fatalf("cannot run a block that is marked %q", block.mark)
	}
	lastDir := filepath.Join(r.Dir, "last-dir")
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", `trap 'printf %s "$PWD" >"$0"' EXIT; exec 2>&1`+"\n"+block.text, lastDir)
	cmd.Dir = r.Repo
	cmd.Env = r.Env
	output := r.exits(code, rig.Start(cmd)).Stdout
	r.Repo = r.file(lastDir)
	if len(r.blocks) > 0 && r.blocks[0].language == "text" {
		has(r.t, output, strings.Split(strings.TrimSpace(r.blocks[0].text), "\n")...)
		r.blocks = r.blocks[1:]
	}
	return output
}

// runInTerminal starts the next block, which must hold part. The terminal shows "exit CODE" when the block ends.
func (r *reader) runInTerminal(part string) *terminal {
	r.t.Helper()
	needs(r.t, "tmux")
	block := r.next(part)
	equal(r.t, "the block's mark", block.mark, "terminal")
	socket, err := os.MkdirTemp(r.Dir, "")
	must(r.t, err)
	term := &terminal{r.world, filepath.Join(socket, "tmux")}
	term.tmux("-u", "-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "40", "-c", r.Repo,
		"sh", "-c", `bash -ec "$0"; echo "exit $?"; exec cat`, block.text)
	r.t.Cleanup(func() { term.tmux("kill-server") })
	return term
}
