package analysis

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/engine/tool"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func realTempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func writeFile(t testing.TB, path, text string) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o755))
}

// newRepository makes a folder with empty files, and returns it with a function that analyses commands in it.
func newRepository(t testing.TB, files string) (string, func(string) *tool.Script) {
	dir := realTempDir(t) + "/repo"
	for name := range strings.FieldsSeq(files) {
		writeFile(t, dir+"/"+name, "")
	}
	env := map[string]string{"HOME": "/home/nobody", "PATH": "/usr/bin:/bin", "TOKEN": "s3cret", "SRC": "src"}
	return dir, func(command string) *tool.Script {
		return Analyze(command, dir, func(name string) string { return env[name] })
	}
}

func runs(script *tool.Script, name string) bool {
	return slices.ContainsFunc(script.Invocations, func(inv tool.Invocation) bool { return filepath.Base(inv.Words[0]) == name })
}

func accesses(script *tool.Script) []tool.Access {
	list := slices.Clone(script.Redirections)
	for _, inv := range script.Invocations {
		list = append(list, inv.Paths...)
	}
	return list
}

func TestEverydayCommandsNeedNoQuestion(t *testing.T) {
	dir, analyze := newRepository(t, ".git/HEAD .gitignore .github/workflows/ci.yml README.md Makefile go.mod package.json config.yaml "+
		"src/main.go src/util.go src/util_test.go internal/server/server.go internal/server/handler.go docs/api.md docs/guide.md "+
		"web/src/app.tsx tests/test_app.py data/users.csv data/old.csv logs/app.log scripts/build.sh")
	text, err := os.ReadFile("testdata/read-only-commands.txt")
	must(t, err)
	outside := func(a tool.Access) bool { return !strings.HasPrefix(a.Path+"/", dir+"/") }
	var total, asked int
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		total++
		if script := analyze(line); !script.ReadOnly() || slices.ContainsFunc(accesses(script), outside) {
			asked++
			t.Logf("asks: %s %v", strings.TrimSpace(line), script.Unknown)
		}
	}
	if t.Logf("%d of %d ask", asked, total); total < 200 || asked*50 > total {
		t.Error("more than 2% ask")
	}
}
