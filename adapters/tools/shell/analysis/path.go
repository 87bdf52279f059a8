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

// access appends the paths that an argument may name, used as how says.
func (a *analyzer) access(paths []tool.Access, arg argument, how tool.Access) []tool.Access {
	switch {
	case a.spent.paths > maxPaths:
		a.unknownPath("it names too many files")
		return paths
	case arg.listing != nil:
		return a.accessListed(paths, arg.listing, how)
	case arg.texts == nil:
		return a.accessUnknown(paths, arg.shown, how)
	}
	for _, text := range arg.texts {
		paths = a.accessText(paths, text, how)
	}
	return paths
}

func (a *analyzer) accessUnknown(paths []tool.Access, shown string, how tool.Access) []tool.Access {
	switch how.Use {
	case tool.Read:
		a.unknownPath("the file that it reads as " + brief(shown) + " is not known")
	case tool.Write:
		a.unknownPath("the file that it writes as " + brief(shown) + " is not known")
	}
	return paths
}

func (a *analyzer) accessText(paths []tool.Access, text string, how tool.Access) []tool.Access {
	if text == "" || a.isDevice(text, how.Use) {
		return paths
	}
	dirs := a.state.dirs
	if path.IsAbs(text) {
		dirs = []place{{}}
	} else if a.state.has(adrift) {
		a.accessUnknown(nil, text, how)
	}
	for _, dir := range dirs {
		if a.spent.paths++; a.spent.paths > maxPaths {
			a.unknownPath("it names too many files")
			break
		}
		var ok bool
		if how.Path, ok = resolveBelow(dir.real, text); !ok {
			a.accessUnknown(nil, text, how)
		} else if len(paths) > 16 || !slices.Contains(paths, how) {
			paths = append(paths, how)
		}
	}
	return paths
}

func (a *analyzer) isDevice(text string, use tool.Use) bool {
	switch text {
	case "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", pipePath:
		return true
	case "/dev/stdin", "/dev/fd/0":
		return use != tool.Write
	case "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2":
		a.reopensOutput = a.reopensOutput || use == tool.Write
		return true
	}
	return false
}

// resolveBelow is resolve for a dir that is resolved already, and need not be looked at again.
func resolveBelow(dir, text string) (string, bool) {
	if path.IsAbs(text) || len(text) > 256 || containsAny(dir+"/"+text, "\x00", "/proc", "/dev") {
		return resolve(dir, text)
	}
	below := dir
	for name := range strings.SplitSeq(text, "/") {
		if below = path.Join(below, name); name == "" || name == "." {
			continue
		}
		if _, err := os.Readlink(below); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, fs.ErrNotExist) {
			return resolve(dir, text)
		}
	}
	return below, true
}

// resolve fails for a path that means something else to the shell than to this process.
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
		if hasAnyPrefix(clean, "/proc/self/", "/proc/thread-self/", "/dev/fd/", "/dev/std") || containsAny(text, "/self/cwd", "/self/root") {
			return "", false
		}
	}
	resolved, err := disk.Resolve("", "", text)
	return resolved, err == nil
}

// mention appends what an argument of an unknown program may name.
func (a *analyzer) mention(paths []tool.Access, arg argument) []tool.Access {
	how := tool.Access{Use: tool.Mention}
	if arg.listing != nil {
		return a.accessListed(paths, arg.listing, how)
	}
	for _, text := range arg.texts {
		for _, candidate := range pathsWithin(text) {
			// A value from the environment may be a secret, and is given out only as a real file's name.
			if !arg.private || a.exists(candidate) || a.exists(path.Dir(candidate)) && path.Dir(candidate) != "." {
				paths = a.accessText(paths, candidate, how)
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

func (a *analyzer) exists(text string) bool {
	return slices.ContainsFunc(a.state.dirs, func(dir place) bool {
		_, err := os.Lstat(from(dir.real, text))
		return err == nil
	})
}

// isFile reports whether text names something that is no directory.
func (a *analyzer) isFile(text string) bool {
	return slices.ContainsFunc(a.state.dirs, func(dir place) bool {
		info, err := os.Stat(from(dir.real, text))
		return err == nil && !info.IsDir()
	})
}

func (a *analyzer) isLink(text string) bool {
	return slices.ContainsFunc(a.state.dirs, func(dir place) bool {
		_, err := os.Readlink(from(dir.real, text))
		return err == nil
	})
}

func from(dir, text string) string {
	if path.IsAbs(text) {
		return text
	}
	return dir + "/" + text
}
