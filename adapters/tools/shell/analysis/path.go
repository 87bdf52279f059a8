package analysis

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

// pipePath stands for the name of a process substitution. No script can spell
// it, as it holds a NUL.
const pipePath = "/dev/fd/\x00"

// fileResolver finds the files that arguments name, in each directory that the shell
// may be in. It looks at the disk, and changes nothing there.
type fileResolver struct {
	report   *report
	budget   *budget
	shell    *shell
	searches *searchList

	// reopensOutput says that the command writes to a path such as /dev/stdout.
	reopensOutput bool
}

// access appends to paths each path that an argument may name. how says how they are used.
func (r *fileResolver) access(paths []tool.Access, arg argument, how tool.Access) []tool.Access {
	switch {
	case r.budget.paths > maxPaths:
		r.report.unknownPath("it names too many files")
		return paths
	case arg.listing != nil:
		return r.accessListed(paths, arg.listing, how)
	case arg.texts == nil:
		return r.accessUnknown(paths, arg.shown, how)
	}
	for _, text := range arg.texts {
		paths = r.accessText(paths, text, how)
	}
	return paths
}

// accessUnknown records that a file which is read or written is not known.
func (r *fileResolver) accessUnknown(paths []tool.Access, shown string, how tool.Access) []tool.Access {
	switch how.Use {
	case tool.Read:
		r.report.unknownPath("the file that it reads as " + shorten(shown) + " is not known")
	case tool.Write:
		r.report.unknownPath("the file that it writes as " + shorten(shown) + " is not known")
	}
	return paths
}

// accessText appends the path that text names in each directory that the shell may be in.
func (r *fileResolver) accessText(paths []tool.Access, text string, how tool.Access) []tool.Access {
	if text == "" || r.isDevice(text, how.Use) {
		return paths
	}
	dirs := r.shell.state.dirs
	if path.IsAbs(text) {
		dirs = []workDir{{}}
	} else if r.shell.state.has(dirUnknown) {
		r.accessUnknown(nil, text, how)
	}
	for _, dir := range dirs {
		r.budget.paths++
		if r.budget.paths > maxPaths {
			r.report.unknownPath("it names too many files")
			break
		}
		var ok bool
		how.Path, ok = resolveBelow(dir.real, text)
		if !ok {
			r.accessUnknown(nil, text, how)
		} else if len(paths) > 16 || !slices.Contains(paths, how) {
			paths = append(paths, how)
		}
	}
	return paths
}

// isDevice reports whether text names a device whose use needs no permission.
func (r *fileResolver) isDevice(text string, use tool.Use) bool {
	switch text {
	case "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", pipePath:
		return true
	case "/dev/stdin", "/dev/fd/0":
		return use != tool.Write
	case "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2":
		r.reopensOutput = r.reopensOutput || use == tool.Write
		return true
	}
	return false
}

// resolveBelow is a quicker resolve, for a dir that is resolved already.
func resolveBelow(dir, text string) (string, bool) {
	if path.IsAbs(text) || len(text) > 256 || containsAny(dir+"/"+text, "\x00", "/proc", "/dev") {
		return resolve(dir, text)
	}
	below := dir
	for name := range strings.SplitSeq(text, "/") {
		below = path.Join(below, name)
		if name == "" || name == "." {
			continue
		}
		if _, err := os.Readlink(below); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, fs.ErrNotExist) {
			return resolve(dir, text)
		}
	}
	return below, true
}

// resolve returns the path that text names in dir, without links. It fails for a path such
// as /proc/self/cwd, which means something else to the shell than to this process.
func resolve(dir, text string) (string, bool) {
	const longest = 4096
	if !path.IsAbs(text) {
		text = dir + "/" + text
	}
	if len(text) > longest {
		return "", false
	}
	if containsAny(text, "self/", "/fd/", "/std") {
		clean := path.Clean(text)
		isPerProcess := hasAnyPrefix(clean, "/proc/self/", "/proc/thread-self/", "/dev/fd/", "/dev/std")
		if isPerProcess || containsAny(text, "/self/cwd", "/self/root") {
			return "", false
		}
	}
	resolved, err := disk.Resolve("", "", text)
	return resolved, err == nil
}

// mention appends what an argument of an unknown program may name.
func (r *fileResolver) mention(paths []tool.Access, arg argument) []tool.Access {
	how := tool.Access{Use: tool.Mention}
	if arg.listing != nil {
		return r.accessListed(paths, arg.listing, how)
	}
	for _, text := range arg.texts {
		for _, candidate := range pathsWithin(text) {
			// A value from the environment may be a secret, and is given out only as a real file's name.
			if !arg.private || r.exists(candidate) || r.exists(path.Dir(candidate)) && path.Dir(candidate) != "." {
				paths = r.accessText(paths, candidate, how)
			}
		}
	}
	return paths
}

// pathsWithin returns what may be a path in x, -fx, --option=x, @x, rev:x or file://x.
func pathsWithin(text string) (found []string) {
	if len(text) > 1024 || strings.Contains(text, "\n") {
		return nil
	}
	if _, file, ok := strings.Cut(text, "file://"); ok {
		return []string{file}
	}
	switch {
	case strings.Contains(text, "://"):
		return nil
	case !strings.HasPrefix(text, "-"):
		found = append(found, text)
	case len(text) > 2 && text[1] != '-' && strings.ContainsAny(text[2:3], "/."):
		found = append(found, text[2:])
	}
	for _, separator := range []string{"=", "@", ":"} {
		if _, after, ok := strings.Cut(text, separator); ok {
			found = append(found, after)
		}
	}
	return found
}

// exists reports whether text names something in any directory that the shell may be in.
func (r *fileResolver) exists(text string) bool {
	return slices.ContainsFunc(r.shell.state.dirs, func(dir workDir) bool {
		_, err := os.Lstat(joinPath(dir.real, text))
		return err == nil
	})
}

// isFile reports whether text names something that is not a directory.
func (r *fileResolver) isFile(text string) bool {
	return slices.ContainsFunc(r.shell.state.dirs, func(dir workDir) bool {
		info, err := os.Stat(joinPath(dir.real, text))
		return err == nil && !info.IsDir()
	})
}

func (r *fileResolver) isLink(text string) bool {
	return slices.ContainsFunc(r.shell.state.dirs, func(dir workDir) bool {
		_, err := os.Readlink(joinPath(dir.real, text))
		return err == nil
	})
}

// joinPath returns a path as seen from dir. It is not cleaned, since ".." may follow a link.
func joinPath(dir, text string) string {
	if path.IsAbs(text) {
		return text
	}
	return dir + "/" + text
}

func (r *fileResolver) isDirectory(text string) bool {
	exists := slices.ContainsFunc(r.shell.state.dirs, func(dir workDir) bool { return canEnter(joinPath(dir.real, text)) })
	return exists || strings.HasSuffix(text, "/")
}
