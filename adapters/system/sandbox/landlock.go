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

// planLandlock plans the confinement for Landlock alone. Landlock can only grant, so a path is hidden
// by granting everything beside it.
func planLandlock(p paths, landlockABI int) (*proc.Confinement, error) {
	spec := confine.Spec{Landlock: landlockABI}
	grant := func(kind confine.Kind, path string) {
		spec.Layers = append(spec.Layers, confine.Layer{Kind: kind, Path: path})
	}
	hidden := []string{"/dev"}
	for _, r := range p.hidden {
		if info, err := os.Stat(r.full); err == nil && info.IsDir() && p.inWritable(r.full) {
			return nil, fmt.Errorf("%s lies in a writable folder, where Landlock cannot hide it; work in a folder that does not hold it",
				r.full)
		}
		hidden = append(hidden, r.full)
	}
	for _, path := range allExcept(hidden, "/") {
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

// allExcept lists the fewest paths that cover all of path except the hidden paths.
func allExcept(hidden []string, path string) (rest []string) {
	if slices.Contains(hidden, path) {
		return nil
	}
	if !slices.ContainsFunc(hidden, func(h string) bool { return tool.Within(h, path) }) {
		return []string{path}
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			rest = append(rest, allExcept(hidden, filepath.Join(path, entry.Name()))...)
		}
	}
	return rest
}
