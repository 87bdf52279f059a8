package git

import (
	"bytes"
	"os"
	"path/filepath"
)

// HasBranchOrTag reports whether a branch or a tag of this name is known to exist. It does not
// see those in a reftable.
func (r Repository) HasBranchOrTag(name string) bool {
	const maxPackedBytes = 4 << 20
	if !filepath.IsLocal(name) || name == "." {
		return false
	}
	packed, _ := readStart(r.Common+"/packed-refs", maxPackedBytes) // there may be none
	for _, ref := range []string{"refs/heads/" + name, "refs/tags/" + name} {
		info, err := os.Lstat(r.Common + "/" + ref)
		if err == nil && !info.IsDir() || bytes.Contains(packed, []byte(" "+ref+"\n")) {
			return true
		}
	}
	return false
}

// Submodules returns the absolute paths of the submodules that .gitmodules names.
func (r Repository) Submodules() (paths []string) {
	settings, _ := readConfig(r.Root, ".gitmodules") // git finds none either in a file that is broken
	for _, s := range settings {
		if s.section == "submodule" && s.name == "path" && filepath.IsLocal(s.value) {
			paths = append(paths, filepath.Join(r.Root, s.value))
		}
	}
	return paths
}
