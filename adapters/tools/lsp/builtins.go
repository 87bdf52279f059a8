package lsp

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/engine/tool"
)

func builtins() []definition {
	return []definition{{
		name:           "gopls",
		ServerSettings: ServerSettings{Command: []string{"gopls"}, Extensions: []string{".go"}, Language: "go"},
		install:        "go install golang.org/x/tools/gopls@latest",
		harden:         hardenGopls,
		manifests:      []string{"go.mod", "go.sum", "go.work", "modules.txt"},
	}, {
		name:              "pyright",
		ServerSettings:    ServerSettings{Command: []string{"pyright-langserver", "--stdio"}, Extensions: []string{".py", ".pyi"}, Language: "python"},
		install:           "npm install -g pyright",
		harden:            hardenPyright,
		manifests:         []string{"pyrightconfig.json", "pyproject.toml", "requirements.txt", "uv.lock", "poetry.lock"},
		slowOnClosedFiles: true,
		loadedPattern:     `^(Found \d+|No) source file`,
	}, {
		name: "typescript",
		ServerSettings: ServerSettings{
			Command:    []string{"typescript-language-server", "--stdio"},
			Extensions: []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"},
		},
		install:           "npm install -g typescript-language-server typescript@6", // Later versions have no tsserver.
		harden:            hardenTypeScript,
		manifests:         []string{"tsconfig.json", "jsconfig.json", "package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock"},
		slowOnClosedFiles: true,
	}}
}

// hardenGopls keeps the go command from fetching anything and from running a C compiler.
func hardenGopls(l *launch) error {
	for _, variable := range [][2]string{
		{"GOTOOLCHAIN", "local"}, {"CGO_ENABLED", "0"}, {"GOPACKAGESDRIVER", "off"},
		{"GOPROXY", "off"}, {"GONOPROXY", "none"}, {"GOSUMDB", "off"}, {"GOVCS", "*:off"},
	} {
		l.Env = tool.Setenv(l.Env, variable[0], variable[1])
	}
	l.options = object{"symbolScope": "workspace", "symbolMatcher": "caseInsensitive", "linksInHover": false}
	return nil
}

// hardenPyright keeps Python from importing the workspace's code. The interpreter of a virtual
// environment is off the PATH, so pyright is told where that environment's packages are.
func hardenPyright(l *launch) error {
	l.Env = tool.Setenv(l.Env, "PYTHONSAFEPATH", "1")
	for _, venv := range []string{l.getenv("VIRTUAL_ENV"), filepath.Join(l.workspace, ".venv"), filepath.Join(l.workspace, "venv")} {
		if !filepath.IsAbs(venv) {
			continue
		}
		pythons, _ := os.ReadDir(filepath.Join(venv, "lib"))
		var packages []string
		for _, python := range pythons {
			packages = append(packages, filepath.Join(venv, "lib", python.Name(), "site-packages"))
		}
		if len(packages) > 0 {
			l.settings = object{"python": object{"analysis": object{"extraPaths": packages, "autoSearchPaths": true}}}
			break
		}
	}
	return nil
}

// hardenTypeScript names the tsserver to run, which loads plugins only from beside
// itself. Without a usable tsserver, the server would run the workspace's own.
func hardenTypeScript(l *launch) error {
	var packages []string
	if program, err := filepath.EvalSymlinks(l.Path); err == nil {
		for dir := filepath.Dir(program); dir != "/"; dir = filepath.Dir(dir) {
			packages = append(packages, filepath.Join(dir, "node_modules", "typescript"))
		}
	}
	if program, err := l.findProgram("tsserver"); err == nil {
		program, _ = filepath.EvalSymlinks(program)
		packages = append(packages, filepath.Dir(filepath.Dir(program)))
	}
	for _, dir := range packages {
		tsserver, err := filepath.EvalSymlinks(filepath.Join(dir, "lib", "tsserver.js"))
		if err != nil || l.inRepository(tsserver) {
			continue
		}
		if manifest, _ := os.ReadFile(filepath.Join(dir, "package.json")); gjson.GetBytes(manifest, "version").Str != "" {
			// A second, syntax-only tsserver would answer from one file while the project loads.
			l.options = object{"disableAutomaticTypingAcquisition": true, "tsserver": object{"path": tsserver, "useSyntaxServer": "never"}}
			return nil
		}
	}
	return errors.New("there is no TypeScript with a tsserver outside the workspace")
}
