package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/luc-harness/luc/engine/tool"
)

// route is where a path leads, and by what way.
type route struct {
	// end has no symbolic links. If the path does not exist, end is the first part
	// that does not, or the file that stands where a folder should.
	end    string
	exists bool
	// denied says that the user may not look into the folder that holds end.
	denied bool
	// full is end and the parts that were left over.
	full string
	// via holds each folder and link on the way, and links the links alone.
	// Replacing any of them would make the path lead elsewhere.
	via, links []string
}

// follow resolves the links of an absolute path. Unlike disk.Resolve it records the way, and
// stops at the first part that is missing or closed: that is where a protection must go.
func follow(path string) route {
	const maxLinks = 40
	r := route{end: "/"}
	for parts := strings.Split(path, "/"); len(parts) > 0; {
		next := filepath.Join(r.end, parts[0])
		parts = parts[1:]
		info, err := os.Lstat(next)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 && len(r.links) < maxLinks {
			target, _ := os.Readlink(next)
			if filepath.IsAbs(target) {
				r.end = "/"
			}
			r.via = append(r.via, next)
			r.links = append(r.links, next)
			parts = append(strings.Split(target, "/"), parts...)
			continue
		}
		r.end = next
		if err != nil || (!info.IsDir() && len(parts) > 0) {
			r.full = filepath.Join(next, filepath.Join(parts...))
			r.denied = errors.Is(err, fs.ErrPermission)
			return r
		}
		if len(parts) > 0 {
			r.via = append(r.via, next)
		}
	}
	r.exists = true
	r.full = r.end
	return r
}

// paths is a Policy as the file system stands now. The writable and readable paths all exist.
type paths struct{ writable, readOnly, hidden, readable []route }

// resolve follows the paths of a policy, and refuses those that a command could have tampered with.
func resolve(policy Policy) (paths, error) {
	for _, path := range slices.Concat(policy.Writable, policy.ReadOnly, policy.Hidden, policy.Readable) {
		if !filepath.IsAbs(path) {
			return paths{}, fmt.Errorf("the sandbox needs an absolute path, not %q", path)
		}
	}
	p := paths{
		writable: existing(followAll(policy.Writable)),
		readOnly: followAll(policy.ReadOnly),
		hidden:   followAll(policy.Hidden),
		readable: existing(followAll(policy.Readable)),
	}
	if p.inWritable("/") {
		return p, errors.New("the sandbox cannot make all of / writable; work in a folder below it")
	}
	for _, grant := range slices.Concat(p.writable, p.readable) {
		// A command may have put that link there, to be given what it points to.
		if i := slices.IndexFunc(grant.links, p.inWritable); i >= 0 {
			return p, fmt.Errorf("the sandbox will not open %s through the link %s, which commands can change; name the folder itself",
				grant.end, grant.links[i])
		}
	}
	for _, guarded := range slices.Concat(p.readOnly, p.hidden) {
		// A command may have closed that folder, to open it again once it is passed over.
		dir := filepath.Dir(guarded.end)
		if guarded.denied && p.inWritable(dir) && isOwn(dir) {
			return p, fmt.Errorf("the sandbox cannot look into %s to protect what is there; restore its mode with chmod u+rwx", dir)
		}
	}
	return p, nil
}

// isOwn reports whether this user owns path, and assumes so if that cannot be told.
func isOwn(path string) bool {
	var stat syscall.Stat_t
	return syscall.Stat(path, &stat) != nil || int(stat.Uid) == os.Geteuid()
}

func followAll(list []string) (routes []route) {
	for _, path := range list {
		routes = append(routes, follow(filepath.Clean(path)))
	}
	return routes
}

func existing(routes []route) []route {
	return slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return !r.exists })
}

func (p paths) inWritable(path string) bool {
	return slices.ContainsFunc(p.writable, func(r route) bool { return tool.Within(path, r.end) })
}
