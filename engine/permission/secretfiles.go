package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// secretFile is a kind of file in which a project keeps secrets.
type secretFile struct {
	// name is what an allow rule must mention to lift the guard. Each name that matches has it.
	name string
	// matches gets a file's name in lower case.
	matches func(name string) bool
	// keyOnly limits the guard to files that hold a private key: a certificate has
	// the same ending, and is public.
	keyOnly bool
}

func secretFiles() []secretFile {
	named := func(name string) secretFile {
		return secretFile{name: name, matches: func(other string) bool { return other == name }}
	}
	ending := func(ending string, keyOnly bool) secretFile {
		return secretFile{name: ending, matches: func(name string) bool { return strings.HasSuffix(name, ending) }, keyOnly: keyOnly}
	}
	sshKey := func(start string) secretFile {
		return secretFile{
			name:    start,
			matches: func(name string) bool { return strings.HasPrefix(name, start) && !strings.HasSuffix(name, ".pub") },
		}
	}
	return []secretFile{
		{name: ".env", matches: isEnvFile},
		named(".npmrc"), named(".pypirc"), named(".pgpass"), named(".dev.vars"),
		named(".flaskenv"), named("credentials.json"), ending(".tfstate", false), ending(".ppk", false), ending("_key", true),
		sshKey("id_rsa"), sshKey("id_dsa"), sshKey("id_ecdsa"), sshKey("id_ed25519"),
		ending(".pem", true), ending(".key", true), ending(".p8", true), ending(".p12", false), ending(".pfx", false),
	}
}

// isEnvFile matches .env, .env.local, .envrc and prod.env, but not their templates.
func isEnvFile(name string) bool {
	if !strings.Contains(name, ".env") {
		return false
	}
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' || r == '~' })
	for _, template := range []string{"example", "sample", "template", "dist"} {
		if slices.Contains(parts, template) {
			return false
		}
	}
	return strings.HasSuffix(name, ".env") || name[0] == '.' && (parts[0] == "env" || parts[0] == "envrc")
}

// secretFileGuards ask before the content of such a file is used, except in auto mode.
func (p Places) secretFileGuards() (guards []guard) {
	for _, kind := range secretFiles() {
		_, linkTargets := p.resolveInEach(kind.name, p.Workspace, p.Cwd)
		applies := func(a tool.Access, lower string, mode api.PermissionMode) bool {
			name := filepath.Base(lower)
			switch {
			case mode == api.ModeAuto || a.Use == tool.List:
				return false
			case !kind.matches(name) && !slices.Contains(linkTargets, lower):
				return false
			case a.Use == tool.Mention && name[0] != '.' && !p.Exists(a.Path):
				return false // a word such as process.env
			}
			return !p.IsDir(a.Path) && (!kind.keyOnly || p.MayHoldKey(a.Path))
		}
		guards = append(guards, guard{
			action:  api.ActionAsk,
			text:    "Read(" + kind.name + ")",
			why:     "such files hold secrets",
			name:    kind.name,
			applies: applies,
			hints:   append([]string{kind.name}, linkTargets...),
		})
	}
	return guards
}
