package sandbox

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
)

// mountPlan works out the layers of one command's view. Each call looks at the
// layers above its path, so the order of calls matters.
type mountPlan struct {
	proc.Confinement
	layers map[string]confine.Layer // by path
}

// planMounts plans the confinement at the level Namespaces. temp is shown in place of the
// system's temporary folders, and the sockets are hidden.
func planMounts(p paths, temp string, sockets []string, landlockABI int) (*proc.Confinement, error) {
	m := mountPlan{layers: map[string]confine.Layer{}}
	m.set(confine.Devices, "/dev")
	for _, path := range []string{"/tmp", "/var/tmp", "/dev/shm"} {
		if r := follow(path); r.exists {
			m.layers[r.end] = confine.Layer{Kind: confine.Write, Path: r.end, Source: temp}
		}
	}
	for _, r := range p.readable {
		m.layers[r.end] = confine.Layer{Kind: confine.Read, Path: r.end, Source: r.end}
	}
	for _, r := range p.writable {
		m.layers[r.end] = confine.Layer{Kind: confine.Write, Path: r.end, Source: r.end}
	}
	hidden := existing(slices.Concat(p.hidden, followAll(sockets)))
	slices.SortFunc(hidden, func(a, b route) int { return len(a.end) - len(b.end) })
	for _, r := range hidden {
		if m.shown(r.end) {
			m.set(confine.Hide, r.end)
		}
	}
	for _, r := range p.readOnly {
		if err := m.protect(r); err != nil {
			m.Release()
			return nil, err
		}
	}
	for _, r := range slices.Concat(p.writable, p.readable, hidden) {
		for _, path := range r.via {
			if _, taken := m.layers[path]; !taken && m.changeable(path) {
				m.set(confine.Pin, path)
			}
		}
	}
	for _, r := range slices.Concat(p.writable, p.readable) {
		m.addParents(r.end)
	}

	m.Spec.Namespaces = true
	if landlockABI >= confine.ABIRename {
		m.Spec.Landlock = landlockABI
	}
	for _, path := range slices.Sorted(maps.Keys(m.layers)) { // a folder sorts before what is in it
		m.Spec.Layers = append(m.Spec.Layers, m.layers[path])
	}
	return &m.Confinement, nil
}

func (m *mountPlan) set(kind confine.Kind, path string) {
	m.layers[path] = confine.Layer{Kind: kind, Path: path}
}

// layerAt returns the deepest layer that decides what is seen at path.
func (m *mountPlan) layerAt(path string) confine.Layer {
	for ; ; path = filepath.Dir(path) {
		if l, found := m.layers[path]; found && l.Kind != confine.Pin && l.Kind != confine.MakeParent {
			return l
		}
		if path == "/" {
			return confine.Layer{Kind: confine.Read, Path: "/", Source: "/"}
		}
	}
}

// shown reports whether a command sees the real thing at path.
func (m *mountPlan) shown(path string) bool {
	l := m.layerAt(path)
	return l.Source == l.Path || l.Kind == confine.Freeze
}

// changeable reports whether a command can change the real thing at path.
func (m *mountPlan) changeable(path string) bool {
	return m.shown(path) && m.layerAt(path).Kind == confine.Write
}

// protect freezes the end of a route, unless a folder on the way is itself only
// a placeholder, which another command made.
func (m *mountPlan) protect(r route) error {
	for _, dir := range r.via {
		if _, taken := m.layers[dir]; !taken && m.changeable(dir) {
			if err := m.hold(dir, confine.Pin); err != nil {
				return err
			}
		}
	}
	return m.freeze(r.end)
}

// hold puts a layer on path, with a placeholder if there is nothing.
func (m *mountPlan) hold(path string, kind confine.Kind) error {
	placeholder, err := confine.HoldPlaceholder(path)
	if err != nil {
		return err
	}
	if placeholder != nil {
		m.Placeholders = append(m.Placeholders, placeholder)
		if placeholder.Dir && placeholder.Unused() {
			kind = confine.FreezeIgnored
		}
	}
	m.set(kind, path)
	return nil
}

// freeze makes path read-only. If no placeholder may be made there, it freezes the folder above.
func (m *mountPlan) freeze(path string) error {
	if !m.changeable(path) {
		return nil
	}
	if _, writable := m.layers[path]; writable {
		m.layers[path] = confine.Layer{Kind: confine.Read, Path: path, Source: path}
		return nil
	}
	err := m.hold(path, confine.Freeze)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return m.freeze(filepath.Dir(path)) // or a command would chmod it and go ahead
	}
	return err
}

// addParents adds the folders between a granted path and a layer that covers the real folders.
func (m *mountPlan) addParents(path string) {
	for dir := filepath.Dir(path); !m.shown(dir); dir = filepath.Dir(dir) {
		if _, taken := m.layers[dir]; taken {
			return
		}
		m.set(confine.MakeParent, dir)
	}
}
