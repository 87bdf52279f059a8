package proc

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// MountView compares another process's mounts with those of this process. It reads only the
// kernel's tables, so a mount that does not answer cannot hold it up.
type MountView struct{ ours, theirs mountTable }

// MountViewOf returns nil if the process sees the same files as this process, as every
// process does on a system without /proc.
func MountViewOf(pid int) *MountView {
	if sameLink(pid, "ns/mnt") && sameLink(pid, "root") {
		return nil
	}
	ours, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return nil
	}
	if pid == 0 { // it is outside this pid namespace, so in no container of ours
		return &MountView{ours: parseMounts(string(ours))}
	}
	theirs, err := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", pid))
	if err != nil { // it has exited
		return nil
	}
	return &MountView{ours: parseMounts(string(ours)), theirs: parseMounts(string(theirs))}
}

func sameLink(pid int, name string) bool {
	ours, _ := os.Readlink("/proc/self/" + name)
	theirs, err := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, name))
	return err == nil && ours == theirs
}

// Difference returns a place that is not the same to both processes: the root,
// dir, or a mount below dir. It is empty if there is none.
func (v *MountView) Difference(dir string) string {
	places := []string{"/", dir}
	for _, table := range []mountTable{v.ours, v.theirs} {
		for _, point := range slices.Sorted(maps.Keys(table)) {
			if tool.Within(point, dir) {
				places = append(places, point)
			}
		}
	}
	for _, place := range places {
		if v.ours.origin(place) != v.theirs.origin(place) {
			return place
		}
	}
	return ""
}

// origin says what lies at a path.
type origin struct {
	device   string
	path     string // from the root of the device's file system
	readOnly bool
}

// mountTable has the mounts that can be reached, by mount point.
type mountTable map[string]origin

// origin returns what lies at path. The result is zero if no mount holds the path, as in a chroot.
func (t mountTable) origin(path string) origin {
	for point := path; ; point = filepath.Dir(point) {
		if o, mounted := t[point]; mounted {
			o.path = filepath.Join(o.path, strings.TrimPrefix(path, point))
			return o
		}
		if point == filepath.Dir(point) {
			return origin{}
		}
	}
}

// parseMounts reads the format of /proc/PID/mountinfo.
func parseMounts(text string) mountTable {
	type mount struct {
		origin
		id, parent, point string
	}
	var mounts []mount
	listed := map[string]bool{}
	for line := range strings.Lines(text) {
		const id, parent, device, root, point, options = 0, 1, 2, 3, 4, 5
		fields := strings.Split(line, " ")
		if len(fields) <= options {
			continue
		}
		o := origin{device: fields[device], path: unescape(fields[root]), readOnly: strings.HasPrefix(fields[options], "ro")}
		mounts = append(mounts, mount{origin: o, id: fields[id], parent: fields[parent], point: unescape(fields[point])})
		listed[fields[id]] = true
	}
	children := map[string][]mount{}
	for _, m := range mounts {
		if !listed[m.parent] || m.parent == m.id {
			m.parent = ""
		}
		children[m.parent] = append(children[m.parent], m)
	}

	// A mount hides what its parent has at and below its point, other mounts too.
	table := mountTable{}
	var descend func(parent string)
	descend = func(parent string) {
		siblings := children[parent]
		delete(children, parent)
		points := map[string]bool{}
		for _, m := range siblings {
			points[m.point] = true
		}
		for _, m := range siblings {
			if !hasAncestorIn(m.point, points) {
				table[m.point] = m.origin
				descend(m.id)
			}
		}
	}
	descend("")
	return table
}

func hasAncestorIn(path string, paths map[string]bool) bool {
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		if paths[path] {
			return true
		}
	}
	return false
}

// unescape undoes the octal escapes, such as \040 for a space.
func unescape(field string) string {
	parts := strings.Split(field, `\`)
	for i, part := range parts[1:] {
		digits := part[:min(len(part), 3)]
		if code, err := strconv.ParseUint(digits, 8, 8); err == nil {
			parts[i+1] = string([]byte{byte(code)}) + part[len(digits):]
		}
	}
	return strings.Join(parts, "")
}
