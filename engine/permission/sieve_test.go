package permission

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
)

// Hidden passes most paths through the sieve alone, and GuardOf tries every guard.
func TestTheSieveLetsNoGuardedPathThrough(t *testing.T) {
	m := newMachine(t)
	for link, target := range map[string]string{"repo/.npmrc": "main.go", ".azure": "notes"} {
		err := os.Symlink(target, filepath.Join(m.Homes[0], link))
		if err != nil {
			t.Fatal(err)
		}
	}
	policy := NewPolicy(m.Places, Limits{}, m.rules(t, "deny Read(secrets) ;; ask Read(*.sql) ;; allow Read(.pgpass)"))
	hidden := policy.Hidden(Request{Mode: api.ModeDefault})
	names := append(credentialPaths(), "main.go", "notes", "state", "secrets", "a.sql", "src", "environ", ".envrc", ".\u212Aube/config")
	for _, kind := range secretFiles() {
		names = append(names, kind.name, "a"+kind.name, kind.name+".local")
	}
	starts := []string{m.Workspace, m.Homes[0], "/proc/1"}
	random := rand.New(rand.NewPCG(1, 2))
	counts := map[bool]int{}
	for range 20_000 {
		path := starts[random.IntN(len(starts))]
		for range 1 + random.IntN(2) {
			name := names[random.IntN(len(names))]
			if random.IntN(4) == 0 {
				name = strings.ToUpper(name)
			}
			path += "/" + name
		}
		want := policy.GuardOf(path).Action != ""
		counts[want]++
		if hidden(path) != want {
			t.Fatalf("%s: hidden is not %v", path, want)
		}
	}
	if min(counts[true], counts[false]) < 1000 {
		t.Fatalf("the paths are too much alike: %v", counts)
	}
}
