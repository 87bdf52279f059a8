package sandbox

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/engine/tool"
)

// Go builds from its module cache without checking it again, so a command that could write to the
// user's would run code in their later builds. Commands get a GOPATH in luc's caches instead, in
// which links lead to the archives that the user has already. The user's cache cannot serve as a
// GOPROXY: it would pass off old versions as the latest, and private modules bypass every proxy.

const (
	goPathDir   = "gopath"
	goDownloads = goPathDir + "/pkg/mod/cache/download"
)

// goSettings are the user's own.
type goSettings struct{ path, modules, proxy, flags string }

// readGoSettings reads the variables, and the file that `go env -w` writes.
func readGoSettings(env []string) goSettings {
	home := tool.Getenv(env, "HOME")
	configDir := cmp.Or(tool.Getenv(env, "XDG_CONFIG_HOME"), home+"/.config")
	if runtime.GOOS == "darwin" {
		configDir = home + "/Library/Application Support"
	}
	saved := strings.Split(readRegular(cmp.Or(tool.Getenv(env, "GOENV"), configDir+"/go/env")), "\n")
	get := func(name string) string {
		return cmp.Or(tool.Getenv(env, name), strings.TrimSpace(tool.Getenv(saved, name)))
	}
	path, _, _ := strings.Cut(cmp.Or(get("GOPATH"), home+"/go"), ":")
	return goSettings{path: path, modules: cmp.Or(get("GOMODCACHE"), path+"/pkg/mod"), proxy: get("GOPROXY"), flags: get("GOFLAGS")}
}

// readRegular returns the text of an ordinary file of modest size, or "".
func readRegular(path string) string {
	const maxSize = 8 << 20
	if info, err := os.Stat(path); err != nil || !filepath.IsAbs(path) || !info.Mode().IsRegular() || info.Size() > maxSize {
		return ""
	}
	text, _ := os.ReadFile(path) // Go itself reports a file that cannot be read
	return string(text)
}

// environ moves GOPATH, which also holds the state of the checksum database.
func (g goSettings) environ(env []string, caches string) []string {
	path := filepath.Join(caches, goPathDir)
	flags := strings.TrimSpace("-modcacherw " + g.flags) // so that the caches can simply be deleted
	return replacing(env, "GOPATH="+path, "GOMODCACHE="+path+"/pkg/mod", "GOFLAGS="+flags)
}

// localTargets returns the entries of a GOPROXY that are on the loopback, for which Go never asks a proxy.
func localTargets(goProxy string) (targets []netproxy.Target) {
	for entry := range strings.FieldsFuncSeq(goProxy, func(r rune) bool { return r == ',' || r == '|' }) {
		u, err := url.Parse(strings.TrimSpace(entry))
		if err != nil || !netpolicy.Loopback(u.Hostname()) {
			continue
		}
		usual := map[string]string{"http": "80", "https": "443"}
		if port, err := netpolicy.ParsePort(cmp.Or(u.Port(), usual[u.Scheme])); err == nil {
			targets = append(targets, netproxy.Target{Host: u.Hostname(), Port: port})
		}
	}
	return targets
}

// lend links into the caches what the user has downloaded of the modules that some folders need,
// and the user's installed programs. Whatever fails here is only downloaded again.
func (g goSettings) lend(caches string, dirs []string) {
	root, err := os.OpenRoot(caches) // commands write there, so no link of theirs may lead us out
	if err != nil {
		return
	}
	defer root.Close()
	link := func(target, name string) {
		if _, err := os.Stat(target); err != nil || !filepath.IsAbs(target) {
			return
		}
		if _, err := root.Lstat(name); err != nil && root.MkdirAll(filepath.Dir(name), 0o755) == nil {
			_ = root.Symlink(target, name)
		}
	}
	link(g.path+"/bin", goPathDir+"/bin")
	link(g.path+"/src", goPathDir+"/src")
	downloads := g.modules + "/cache/download"
	if _, err := os.Stat(downloads); err != nil {
		return
	}
	names := toolchainFiles(downloads)
	for _, file := range moduleFiles(dirs) {
		names = append(names, downloadNames(readRegular(file))...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		link(downloads+"/"+name, goDownloads+"/"+name)
	}
}

// moduleFiles finds the files that name modules. It looks at the shallowest folders, and stops at a limit.
func moduleFiles(dirs []string) (files []string) {
	const maxDirs = 300
	dirs = slices.Clone(dirs)
	for i := 0; i < len(dirs) && i < maxDirs; i++ {
		entries, _ := os.ReadDir(dirs[i]) // a folder that cannot be read has none
		for _, entry := range entries {
			name := entry.Name()
			switch {
			case name == "go.mod" || name == "go.sum" || name == "go.work.sum":
				files = append(files, filepath.Join(dirs[i], name))
			case entry.IsDir() && name[0] != '.' && name != "node_modules" && name != "vendor" && name != "testdata":
				dirs = append(dirs, filepath.Join(dirs[i], name))
			}
		}
	}
	return files
}

// downloadNames returns the files that a module cache has for the versions in a go.mod or go.sum.
func downloadNames(text string) (names []string) {
	words := strings.Fields(text)
	for i := 1; i < len(words); i++ {
		version, onlyMod := strings.CutSuffix(words[i], "/go.mod")
		if !semver.IsValid(version) {
			continue
		}
		path, pathErr := module.EscapePath(words[i-1])
		version, versionErr := module.EscapeVersion(version)
		if pathErr != nil || versionErr != nil {
			continue
		}
		stem := path + "/@v/" + version
		names = append(names, stem+".mod", stem+".info")
		if !onlyMod {
			names = append(names, stem+".zip")
		}
	}
	return names
}

// toolchainFiles lists the versions of Go that Go has downloaded. No go.sum names those, so
// they come with what is cached of the checksum database.
func toolchainFiles(downloads string) []string {
	cache := os.DirFS(downloads)
	names, _ := fs.Glob(cache, "golang.org/toolchain/@v/*.zip") // the patterns are sound
	if len(names) == 0 {
		return nil
	}
	lookups, _ := fs.Glob(cache, "sumdb/*/lookup/golang.org/toolchain@*")
	tileDirs, _ := fs.Glob(cache, "sumdb/*/tile")
	for _, dir := range tileDirs {
		_ = fs.WalkDir(cache, dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				names = append(names, name)
			}
			return nil
		})
	}
	return append(names, lookups...)
}
