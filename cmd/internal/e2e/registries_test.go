package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/sumdb/note"
)

// registry serves one tiny package to each of npm, pip and go, on this machine's loopback.
type registry struct {
	*httptest.Server
	// env points the three programs at it. Give it to world.with.
	env []string
	// requests counts what it has been asked.
	requests atomic.Int64
}

// packageManager is a project that needs the registry's package.
type packageManager struct {
	program string
	files   map[string]string
	// install fetches the package, and prints registryGreeting from it.
	install string
}

const (
	registryGreeting = "hello from the registry"
	goModule         = "example.test/greet"
	// goToolchain is a version of Go that the registry has, and that only prints its name.
	goToolchain = "go1.999.0"
)

var packageManagers = map[string]packageManager{
	"npm": {
		program: "npm",
		files:   map[string]string{"package.json": `{"dependencies": {"greet": "1.0.0"}}`},
		install: `npm install --no-audit --no-fund && node -p 'require("greet")'`,
	},
	"pip": {
		program: "python3",
		files:   map[string]string{"requirements.txt": "greet\n"},
		install: `python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt && .venv/bin/python -c 'import greet'`,
	},
	"go": {
		program: "go",
		files:   map[string]string{"go.mod": "module app\n\ngo 1.21\n\nrequire " + goModule + " v1.0.0\n"},
		install: `go mod download ` + goModule + ` && cat "$(go list -m -f '{{.Dir}}' ` + goModule + `)/greet.go"`,
	},
}

// useProject writes the project's files, or skips the test if its program is missing.
func (w *world) useProject(m packageManager) {
	w.t.Helper()
	if _, err := exec.LookPath(m.program); err != nil {
		w.t.Skip("needs " + m.program)
	}
	if m.program == "python3" && exec.Command("python3", "-c", "import ensurepip").Run() != nil {
		w.t.Skip("needs Python's venv")
	}
	for name, content := range m.files {
		w.put(name, content)
	}
}

func newRegistry(t *testing.T) *registry { return startRegistry(t, httptest.NewServer) }

func startRegistry(t *testing.T, start func(http.Handler) *httptest.Server) *registry {
	r := &registry{}
	mux := http.NewServeMux()
	r.Server = start(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		mux.ServeHTTP(w, request)
	}))
	t.Cleanup(r.Close)
	serve := func(path, contentType, content string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, content)
		})
	}
	const archive = "application/octet-stream"

	version := obj{"name": "greet", "version": "1.0.0", "dist": obj{"tarball": r.URL + "/npm/greet-1.0.0.tgz"}}
	document, err := json.Marshal(obj{"name": "greet", "dist-tags": obj{"latest": "1.0.0"}, "versions": obj{"1.0.0": version}})
	must(t, err)
	serve("/npm/greet", "application/json", string(document))
	serve("/npm/greet-1.0.0.tgz", archive, tarball(t, map[string]string{
		"package/package.json": `{"name": "greet", "version": "1.0.0"}`,
		"package/index.js":     fmt.Sprintf("module.exports = %q", registryGreeting),
	}))

	serve("/pypi/greet/", "text/html", `<!DOCTYPE html><a href="/pypi/greet-1.0-py3-none-any.whl">greet-1.0-py3-none-any.whl</a>`)
	serve("/pypi/greet-1.0-py3-none-any.whl", archive, zipped(t, map[string]string{
		"greet.py":                     fmt.Sprintf("print(%q)", registryGreeting),
		"greet-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
		"greet-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"greet-1.0.dist-info/RECORD":   "",
	}))

	sums := map[string]string{}
	serveModule := func(path, version string, files map[string]string) {
		goMod := map[string]string{"go.mod": "module " + path + "\n"}
		sources := map[string]string{path + "@" + version + "/go.mod": goMod["go.mod"]}
		for name, content := range files {
			sources[path+"@"+version+"/"+name] = content
		}
		folder := "/go/" + path + "/@v/"
		serve(folder+"list", "text/plain", version+"\n")
		serve(folder+version+".info", "application/json", `{"Version": "`+version+`"}`)
		serve(folder+version+".mod", "text/plain", goMod["go.mod"])
		serve(folder+version+".zip", archive, zipped(t, sources))
		sums[path] = fmt.Sprintf("%[1]s %[2]s\n%[1]s/go.mod %[3]s\n", path+" "+version, goHash(t, sources), goHash(t, goMod))
	}
	serveModule(goModule, "v1.0.0", map[string]string{"greet.go": fmt.Sprintf("package greet\n\nconst Text = %q\n", registryGreeting)})
	serveModule("golang.org/toolchain", "v0.0.1-"+goToolchain+"."+runtime.GOOS+"-"+runtime.GOARCH, map[string]string{
		"bin/go": "#!/bin/sh\necho this is " + goToolchain, "bin/gofmt": "", "pkg/tool/compile": "", "lib/wasm/exec": "",
	})
	signer, verifier, err := note.GenerateKey(rand.Reader, "sum.test")
	must(t, err)
	database := sumdb.NewTestServer(signer, func(path, _ string) ([]byte, error) { return []byte(sums[path]), nil })
	mux.Handle("/sumdb/", http.StripPrefix("/sumdb", sumdb.NewServer(database)))

	r.env = []string{
		"npm_config_registry=" + r.URL + "/npm/",
		"PIP_INDEX_URL=" + r.URL + "/pypi/", "PIP_CONFIG_FILE=/dev/null", "PIP_DISABLE_PIP_VERSION_CHECK=1",
		"GOPROXY=" + r.URL + "/go", "GOSUMDB=" + verifier + " " + r.URL + "/sumdb", "GOTOOLCHAIN=local",
	}
	return r
}

// host returns the registry's host and port.
func (r *registry) host() string { return r.Listener.Addr().String() }

func goHash(t *testing.T, files map[string]string) string {
	open := func(name string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(files[name])), nil }
	hash, err := dirhash.Hash1(slices.Collect(maps.Keys(files)), open)
	must(t, err)
	return hash
}

func zipped(t *testing.T, files map[string]string) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, text := range files {
		file, err := archive.Create(name)
		must(t, err)
		_, err = io.WriteString(file, text)
		must(t, err)
	}
	must(t, archive.Close())
	return content.String()
}

func tarball(t *testing.T, files map[string]string) string {
	var content bytes.Buffer
	compressed := gzip.NewWriter(&content)
	archive := tar.NewWriter(compressed)
	for name, text := range files {
		must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}))
		_, err := io.WriteString(archive, text)
		must(t, err)
	}
	must(t, archive.Close())
	must(t, compressed.Close())
	return content.String()
}
