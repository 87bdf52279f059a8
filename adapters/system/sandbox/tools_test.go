package sandbox

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestGoTest(t *testing.T) {
	t.Parallel()
	need(t, "go")
	f := confined(t)
	const module = "github.com/google/uuid"
	found, err := exec.Command("go", "list", "-m", "-f", "{{.Version}} {{.Dir}}", module).Output()
	version, dir, _ := strings.Cut(strings.TrimSpace(string(found)), " ")
	if err != nil || dir == "" {
		t.Skip("needs " + module + " in the module cache")
	}
	needVisible(t, dir)
	// Kept between runs: with an empty build cache this compiles the standard library.
	f.policy.Caches = must(os.UserCacheDir()) + "/luc-sandbox-test"
	f.write("work/go.mod", "module m\ngo 1.24\nrequire "+module+" "+version+"\n")
	f.write("work/go.sum", string(must(os.ReadFile("../../../go.sum"))))
	f.write("work/m_test.go", `package m
		import ("net"; "testing"; "`+module+`")
		func TestIt(t *testing.T) {
			t.TempDir()
			l, err := net.Listen("tcp", "127.0.0.1:0")
			if err == nil { _, err = net.Dial("tcp", l.Addr().String()) }
			if err != nil { t.Fatal(uuid.New(), err) }
		}`)
	modules, _, _ := strings.Cut(dir, "/"+module)
	if got := f.works("GOMODCACHE='" + modules + "' go test ."); !strings.HasPrefix(got, "ok") {
		t.Error(got)
	}
}

func TestNpmTest(t *testing.T) {
	t.Parallel()
	need(t, "npm")
	f := confined(t)
	f.write("work/package.json", `{"scripts": {"test": "node t.js"}}`)
	f.write("work/t.js", `console.log(require("child_process").execSync("echo passed").toString())`)
	if got := f.works("npm test"); !strings.HasSuffix(got, "passed") {
		t.Error(got)
	}
}

func TestPytest(t *testing.T) {
	t.Parallel()
	need(t, "pytest")
	f := confined(t)
	f.write("work/test_it.py", "import multiprocessing\ndef test_it(tmp_path):\n  multiprocessing.Lock()\n  (tmp_path / 'a').write_text('x')\n")
	if got := f.works("HOME='" + os.Getenv("HOME") + "' pytest -q"); !strings.Contains(got, "1 passed") {
		t.Error(got)
	}
}
