package plugin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

const npmTimeout = 10 * time.Minute

// npmPack has npm, which knows the user's registries and tokens, download a package
// into an empty folder. It returns the path of the archive.
func (f sourceFetcher) npmPack(ctx context.Context, from source, dir string) (string, error) {
	spec := from.address()
	if !isRegistrySpec(spec) {
		return "", invalid("%q is no npm package with a version; the marketplace has to correct it", tool.PublicURL(spec))
	}
	program, err := proc.LookPath("npm", tool.Getenv(f.Environ, "PATH"), "/")
	if err != nil {
		return "", invalid("npm is needed to fetch %s, and is not on PATH; install it", spec)
	}
	args := []string{"npm", "pack", "--ignore-scripts", "--loglevel=error", "--no-update-notifier"}
	if from.Registry != "" {
		args = append(args, "--registry="+from.Registry)
	}
	ctx, cancel := context.WithTimeout(ctx, npmTimeout)
	defer cancel()
	cmd := tool.Command{Path: program, Args: append(args, "--", spec), Dir: dir, Env: f.Environ, Umask: 0o022}
	_, stderr, exit, err := proc.Capture(ctx, f.Processes, cmd, 1<<20)
	written, _ := os.ReadDir(dir)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "", invalid("npm did not fetch %s within the limit of %v", spec, npmTimeout)
	case err != nil:
		return "", err
	case exit == tool.Exit{} && len(written) == 1:
		return filepath.Join(dir, written[0].Name()), nil
	}
	return "", invalid("cannot fetch %s; npm says: %s", spec, tool.PublicURLsIn(strings.Join(strings.Fields(stderr), " ")))
}

// isRegistrySpec accepts only a package's name with an optional version. It rules out what npm
// would take for a file or a repository, because npm builds those and runs their scripts.
func isRegistrySpec(spec string) bool {
	nameAndVersion := regexp.MustCompile(`^(@\w[\w.-]*/)?\w[\w.-]*(@[\w^~<>=*][\w^~<>=*|+. -]*)?$`)
	tarball := regexp.MustCompile(`(?i)\.(tgz|tar|tar\.gz)(@|\s*$)`)
	return nameAndVersion.MatchString(spec) && !tarball.MatchString(spec)
}
