package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/luc-harness/luc/"

// layers lists what the code under each folder may import of luc, besides that folder.
var layers = map[string]struct {
	may []string
	why string
}{
	"api":      {nil, "the protocol stands alone"},
	"rpc":      {[]string{"api"}, "the transport knows no sessions"},
	"store":    {[]string{"api"}, "the store keeps events without knowing what they do"},
	"engine":   {[]string{"api"}, "the daemon plugs the store and the adapters in"},
	"adapters": {[]string{"api", "engine/model", "engine/tool", "engine/hook", "engine/asset", "engine/workspace"}, "an adapter sees only the engine's contracts"},
	"clients":  {[]string{"api", "rpc/wire"}, "a client knows only the protocol"},
	"daemon":   {[]string{"api", "rpc", "store", "engine", "adapters"}, "the daemon is no client"},
	"cmd":      {[]string{"api", "daemon", "clients", "adapters/system/proc"}, "a command goes through the daemon"},
}

// adapterGroups lists the other groups that the adapters of each group may import.
var adapterGroups = map[string][]string{
	"system":     nil,
	"workspace":  {"adapters/system", "adapters/extension/document"},
	"tools":      {"adapters/system", "adapters/workspace"},
	"provider":   {"adapters/system", "adapters/tools/toolnames", "adapters/extension/luc/protocol"},
	"extension":  {"adapters/system", "adapters/workspace", "adapters/tools", "adapters/provider"},
	"transcript": {"adapters/system"},
	"internal":   nil,
}

// crossesGroups reports whether a file among the adapters imports a group that its own may not.
func crossesGroups(file, imported string) bool {
	if !under(file, "adapters") || !under(imported, "adapters") {
		return false
	}
	group := strings.Split(file, "/")[1]
	allowed, known := adapterGroups[group]
	return !known || !under(imported, append(allowed, "adapters/"+group)...)
}

// outside is what only adapters and the store may touch.
var outside = []string{"net", "os", "syscall", "go.etcd.io/bbolt", "golang.org/x/sys"}

func under(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+"/") })
}

func TestImportDirection(t *testing.T) {
	t.Parallel()
	tree, checked := os.DirFS("../.."), 0
	must(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		folder, _, _ := strings.Cut(name, "/")
		layer, known := layers[folder]
		if !known {
			t.Errorf("%s: Go code lives under the eight folders", name)
		}
		if strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			switch checked++; {
			case ours && !under(imported, append(layer.may, folder)...):
				t.Errorf("%s imports %s: %s", name, imported, layer.why)
			case ours && crossesGroups(name, imported):
				t.Errorf("%s imports %s: see adapterGroups for what each group of adapters may import", name, imported)
			case !ours && folder == "engine" && under(imported, outside...):
				t.Errorf("%s imports %s: the engine declares an interface for what it needs from outside", name, imported)
			case imported == "os/exec" && !under(name, "adapters/system/proc", "clients", "cmd"):
				t.Errorf("%s imports os/exec: the daemon's children start through adapters/system/proc", name)
			}
		}
		return nil
	}))
	if checked < 100 {
		t.Errorf("only %d imports were found", checked)
	}
}

// Temporal and gRPC would slow every start of luc, and only luc-fleet needs them.
func TestLucLinksNeitherTemporalNorGRPC(t *testing.T) {
	t.Parallel()
	heavyPackages := func(program string) []string {
		out, err := exec.Command("go", "list", "-deps", module+program).Output()
		must(t, err)
		return slices.DeleteFunc(strings.Fields(string(out)), func(name string) bool {
			return !under(name, "go.temporal.io", "google.golang.org/grpc")
		})
	}
	if linked := heavyPackages("cmd/luc"); len(linked) > 0 {
		t.Errorf("luc links %s; keep clients/fleet out of whatever luc imports", linked[0])
	}
	if len(heavyPackages("cmd/luc-fleet")) == 0 {
		t.Error("luc-fleet seems not to link them either, so this test has gone blind")
	}
}
