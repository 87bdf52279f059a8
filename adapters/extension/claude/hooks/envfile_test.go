package hooks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const exports = `# a comment
export A=plain B="two words" C='$literal' D=a\ b\"c E=$'x\ty%s'
export PATH="/new:$PATH" HOMES=~/a:~/b:c~ EMPTY=
hidden=1; export F="${hidden}-${absent:-d}-${A:+set}${absent:+x}" G="\$ \x
line"
later=2
export later
declare -x H="h"
A+=er
unset GONE
`

func TestExportsMeanWhatTheyDoInBash(t *testing.T) {
	w := newWorld(t)
	w.environ = append(w.environ, "GONE=1")
	w.write(filepath.Join(w.session.Dir, "exports"), exports)
	names := strings.Fields("A B C D E F G H PATH HOMES EMPTY hidden later GONE")
	w.fire(w.start("SessionStart", "", sh(`. ./exports; for n in `+strings.Join(names, " ")+`; do printenv $n || echo unset; done > seen`)), hook.Event{Point: hook.SessionStart})
	for _, script := range []string{exports, "\ufeff" + strings.ReplaceAll(exports, "\n", "\r\n")} {
		environ, got := must(applyExports([]byte(script), w.environ)), ""
		for _, name := range names {
			if !slices.ContainsFunc(environ, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
				got += "unset"
			}
			got += tool.Getenv(environ, name) + "\n"
		}
		same(t, got, w.file("seen"))
	}
}

func TestTheEnvFileOutlastsARestartAndDoesNotGrow(t *testing.T) {
	w := newWorld(t)
	handlers := []fields{sh(`echo 'export PATH=/a:$PATH' >> "$CLAUDE_ENV_FILE"`), sh(`echo 'export B=1' > "$CLAUDE_ENV_FILE"`)}
	for range 3 {
		for _, h := range w.start("SessionStart", "", handlers...).Hooks {
			must(h.Run(t.Context(), hook.Event{Point: hook.SessionStart}))
		}
	}
	w.restart()
	same(t, w.start("SessionStart", "", handlers...).Environ([]string{"PATH=/bin"}), []string{"B=1", "PATH=/a:/bin"})
	same(t, len(w.reports), 0)
}

func TestTheEnvFileIsNeverRun(t *testing.T) {
	w := newWorld(t)
	instance := w.start("SessionStart", "", sh(`printf '%s\n' 'export A=1' 'export B=$(touch ran)' 'touch ran' 'export C=3' > $CLAUDE_ENV_FILE`))
	w.fire(instance, hook.Event{Point: hook.SessionStart})
	has(t, next(t, w.reports).Message, "CLAUDE_ENV_FILE", "line 2 has no effect")
	same(t, instance.Environ(nil), []string{"A=1", "C=3"})
	if _, err := os.Stat(filepath.Join(w.session.Dir, "ran")); err == nil {
		t.Error("it was run")
	}
	w.fire(w.start("SessionStart", "", sh(`head -c 70000 /dev/zero > "$CLAUDE_ENV_FILE"`)), hook.Event{Point: hook.SessionStart})
	has(t, next(t, w.reports).Message, "limit of 64 KiB")

	environ, err := applyExports([]byte("export A=1\nexport KEY='secret\n"), nil)
	same(t, environ, []string{"A=1"})
	fails(t, err, "from line 2")
	_, err = applyExports([]byte(strings.Repeat("$(", maxEnvFile/2)), nil)
	fails(t, err, "from line 1")
	environ, err = applyExports([]byte("export A=x\n"+strings.Repeat("A=$A$A\n", 100)), nil)
	fails(t, err, "100 KiB")
	same(t, len(environ[0]), len("A=")+1<<16)
}

func FuzzExports(f *testing.F) {
	f.Add(exports)
	f.Add("\"\"&0\xff")
	f.Add("export -p\ndeclare -x a[1]=(x) ${b}\nA=$A$A $(x)\nexport A=$'\\0'")
	f.Fuzz(func(t *testing.T, script string) {
		environ, _ := applyExports([]byte(script), []string{"A=1"})
		for _, entry := range environ {
			if name, value, _ := strings.Cut(entry, "="); !syntax.ValidName(name) || len(value) > maxValue || strings.Contains(value, "\x00") {
				t.Fatalf("bad entry %q", entry)
			}
		}
	})
}

func FuzzQuoteVariables(f *testing.F) {
	f.Add(`a ${R}/x "$R" '${R}' $(b $R) && sh -c '${R} y'`)
	f.Fuzz(func(t *testing.T, command string) {
		// The script of an inner shell is written anew, so there only the lack of a panic counts.
		if quoted := quoteVariables(command, variables{"R": "value"}); strings.Count(quoted, "R") != strings.Count(command, "R") && !strings.Contains(command, "sh") {
			t.Fatalf("a reference was lost or doubled: %q", quoted)
		}
	})
}
