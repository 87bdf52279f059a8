package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/engine/tool"
)

func TestProfile(t *testing.T) {
	root := follow(t.TempDir()).end
	work := root + `/a") (allow default) \`
	check(os.MkdirAll(work+"/.git", 0o755))
	check(os.MkdirAll(root+"/state/caches", 0o755))
	cmd := underProfile(tool.Command{Path: "/bin/sh", Args: []string{"sh", "-c", "true"}}, must(resolve(Policy{
		Writable: []string{root + "/state/caches", work}, ReadOnly: []string{work + "/.git/config", work + "/.x/y"}, Hidden: []string{root + "/state"},
	})), "")
	if cmd.Path != sandboxExec || !slices.Equal(cmd.Args[3:], []string{"/bin/sh", "-c", "true"}) {
		t.Errorf("the command is %s %q", cmd.Path, cmd.Args)
	}
	rest, quoted := cmd.Args[2], `"`+root+`/a\") (allow default) \\`
	for _, want := range []string{ // in this order, as the last match decides
		"(deny default)",
		`(allow file-read* file-write* network-bind network-outbound (subpath ` + quoted + `"))`,
		`(deny file-write* (subpath ` + quoted + `/.git/config"))`,
		`(deny file-read* file-write* network-bind network-outbound (subpath "` + root + `/state"))`,
		`(allow file-read* file-write* network-bind network-outbound (subpath "` + root + `/state/caches"))`,
		`(deny file-write-unlink (literal ` + quoted + `/.git"))`,
		`(deny file-write* (literal ` + quoted + `/.x"))`,
		`(allow file-read-metadata (literal "` + root + `/state"))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, "\n"+want); !found {
			t.Fatalf("%s is missing or out of order in\n%s", want, cmd.Args[2])
		}
	}
}

func TestEnviron(t *testing.T) {
	env := sandboxEnviron([]string{"KEEP=1", "TMPDIR=/old", "NPM_CONFIG_CACHE=/old", "https_proxy=/old"}, "/t", "/c")
	if tool.Getenv(env, "KEEP") != "1" || tool.Getenv(env, "TMPDIR") != "/t" || tool.Getenv(env, "npm_config_cache") != "/c/npm_config_cache" || strings.Contains(strings.Join(env, " "), "/old") {
		t.Error(env)
	}
}

func TestTheFixNamesTheSetting(t *testing.T) {
	fix := namespaceFix(func(path string) ([]byte, error) {
		if strings.HasSuffix(path, "max_user_namespaces") {
			return []byte("0\n"), nil
		}
		return nil, os.ErrNotExist
	})
	if !strings.Contains(fix, "user.max_user_namespaces") {
		t.Error(fix)
	}
}

func FuzzBoundPaths(f *testing.F) {
	f.Add("run/a b/@c")
	f.Fuzz(func(t *testing.T, name string) {
		boundPaths(name)
		name = strings.ReplaceAll(name, "\n", "")
		const row = "00000000: 00000002 00000000 00010000 0001 01  1234"
		if got := boundPaths(row + "\n" + row + " @" + name + "\n" + row + " /" + name + "\n"); !slices.Equal(got, []string{"/" + name}) {
			t.Errorf("got %q", got)
		}
	})
}
