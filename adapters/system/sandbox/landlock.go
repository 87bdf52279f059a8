package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
	"github.com/luc-harness/luc/engine/tool"
)

// planGrants plans for Landlock alone. That can only grant, so a path is hidden
// by granting everything beside it.
func planGrants(p paths, abi int) (*proc.Confinement, error) {
	spec := confine.Spec{Landlock: abi}
	grant := func(kind confine.Kind, path string) {
		spec.Layers = append(spec.Layers, confine.Layer{Kind: kind, Path: path})
	}
	hidden := []string{"/dev"}
	for _, r := range p.hidden {
		if info, err := os.Stat(r.whole); err == nil && info.IsDir() && p.inWritable(r.whole) {
			return nil, fmt.Errorf("%s lies in a writable folder, where Landlock cannot hide it; work in a folder that does not hold it", r.whole)
		}
		hidden = append(hidden, r.whole)
	}
	for _, path := range allBut(hidden, "/") {
		grant(confine.Read, path)
	}
	for _, r := range p.readable {
		grant(confine.Read, r.end)
	}
	for _, r := range p.writable {
		grant(confine.Write, r.end)
	}
	for _, name := range confine.DeviceNames() {
		grant(confine.Devices, "/dev/"+name)
	}
	return &proc.Confinement{Spec: spec}, nil
}

// allBut lists the fewest paths that cover all of path except the hidden ones.
func allBut(hidden []string, path string) (rest []string) {
	if slices.Contains(hidden, path) {
		return nil
	}
	if !slices.ContainsFunc(hidden, func(h string) bool { return tool.Within(h, path) }) {
		return []string{path}
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			rest = append(rest, allBut(hidden, filepath.Join(path, entry.Name()))...)
		}
	}
	return rest
}
