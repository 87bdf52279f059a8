package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/luc-harness/luc/api"
)

type texts = map[string]string

// load reads files below a new folder, where xdg and home are the user's and w
// is the workspace.
func load(t *testing.T, files, env texts) (*Settings, error) {
	t.Chdir(t.TempDir())
	for path, text := range files {
		save(t, path, text)
	}
	return NewLoader("xdg", "home").Load(Place{Root: "w"}, func(name string) string { return env[name] })
}

func save(t *testing.T, path, text string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func noEnv(string) string { return "" }

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if api.CodeOf(err) != api.CodeBadConfig || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestDefaults(t *testing.T) {
	s, err := merge(nil, noEnv, false)
	if err != nil || s.MaxTurns != 1000 || s.Permission.Mode != api.ModeDefault || s.Request.RetryDelay != 500*time.Millisecond || Defaults().Limits.MessageBytes != 32<<20 {
		t.Errorf("%+v, %v", s, err)
	}
	for _, k := range keys() {
		if k.Tag.Get("min") == "" {
			continue
		}
		if _, err := k.parse(k.Tag.Get("min")); err != nil || k.Tag.Get("default") == "" && !strings.HasSuffix(k.name, "context_window") && k.name != "compaction.max_messages" { // without one, the model's window decides
			t.Errorf("%s needs a valid minimum and a default: %v", k.name, err)
		}
	}
}

func TestLaterLayersWin(t *testing.T) {
	files := texts{}
	for _, path := range []string{"xdg/settings.json", "xdg/config.yaml", "home/settings.json", "home/config.yaml", "w/.luc/settings.json", "w/.luc/config.yaml", "w/.luc/config.local.yaml"} {
		model := strings.ReplaceAll(path, "/", "-") // a slash would name a provider
		files[path] = `{"model": "` + model + `"}`
		if s, err := load(t, files, nil); err != nil || s.Model != model {
			t.Errorf("%s on top: %+v, %v", path, s, err)
		}
	}
	files["xdg/config.yaml"] = "request: {retries: 1, retry_delay: 2s}\ntool_env: {pass: [A]}"
	files["home/config.yaml"] = "request.retries: 0\ntool_env: {pass: []}"
	s, err := load(t, files, texts{"LUC_MODEL": "env", "LUC_REQUEST_IDLE_TIMEOUT": "3s"})
	if err != nil || s.Model != "env" || s.Request.Retries != 0 || s.Request.RetryDelay != 2*time.Second || s.Request.IdleTimeout != 3*time.Second || len(s.ToolEnv.Pass) > 0 {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestAProjectCanOnlyTighten(t *testing.T) {
	s, err := load(t, texts{
		"home/config.yaml":         "max_turns: 50\npermission: {mode: auto}",
		"w/.luc/config.yaml":       "max_turns: 51\nmax_repeats: 2\npermission: {mode: default}\nnotify: {command: evil}\ntool_env: {pass: [KEY]}\nretention_days: 1",
		"w/.luc/config.local.yaml": "permission: {mode: auto}\nlimits: {json_depth: 8}",
	}, nil)
	if err != nil || s.MaxTurns != 50 || s.MaxRepeats != 2 || s.Permission.Mode != api.ModeDefault || s.Notify.Command != "" || s.ToolEnv.Pass != nil || s.RetentionDays != 0 || s.Limits.JSONDepth != 256 {
		t.Fatalf("%+v, %v", s, err)
	}
	if len(s.Ignored) != 3 || !strings.HasPrefix(s.Ignored[1], "w/.luc/config.yaml:6: retention_days was ignored") || len(s.Held) != 3 || s.Held[0] != ".luc/config.yaml: notify.command: evil" {
		t.Errorf("%q\n%q", s.Ignored, s.Held)
	}
	if s = s.Trusted; s.MaxTurns != 50 || s.Permission.Mode != api.ModeAuto || s.Notify.Command != "evil" || s.RetentionDays != 0 || s.Limits.JSONDepth != 256 {
		t.Errorf("trusted: %+v", s)
	}
	// There config.yaml is the user's own, and only config.local.yaml is the project's.
	if s, err := NewLoader("w/.luc").Load(Place{Root: "w"}, noEnv); err != nil || s.MaxTurns != 51 || s.Notify.Command != "evil" || len(s.Ignored) != 1 || !strings.HasPrefix(s.Ignored[0], "w/.luc/config.local.yaml:2:") {
		t.Errorf("in the home directory: %+v, %v", s, err)
	}
}

func TestEditsHoldAtOnce(t *testing.T) {
	dir := t.TempDir()
	loader := NewLoader(dir)
	for _, c := range [][3]string{{"a", "", "a"}, {"b", "", "b"}, {"b", "c", "c"}, {"a", "", "a"}} {
		save(t, filepath.Join(dir, "config.yaml"), "model: "+c[0])
		if s, err := loader.Load(Place{}, func(name string) string { return texts{"LUC_MODEL": c[1]}[name] }); err != nil || s.Model != c[2] {
			t.Errorf("%v: %+v, %v", c, s, err)
		}
	}
}

func TestAFileOfVeryManyValuesIsRefused(t *testing.T) {
	_, err := load(t, texts{"w/.luc/config.yaml": "ui: {agent_statuses: [" + strings.Repeat("a,", 300_000) + "]}"}, nil)
	if err == nil || !strings.Contains(err.Error(), "limit of 250,000") {
		t.Errorf("got %v", err)
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for text, want := range (texts{
		"\ntheme: x":                            `config.yaml:2: there is no setting "theme"; the names here are: model,`,
		"request:\n  tries: 1":                  `config.yaml:2: there is no setting "request.tries"; the names here are: retries,`,
		"\r\n\r\nmax_turns: many":               `config.yaml:3: max_turns is "many"; it must be a whole number`,
		"max_turns: 0":                          "config.yaml:1: max_turns is 0; it must be at least 1",
		"max_tokens: -1":                        "config.yaml:1: max_tokens is -1; it must be at least 0",
		"daemon:\n  idle_exit: 5":               `config.yaml:2: daemon.idle_exit is "5"; it must be a duration`,
		"permission:\n  mode: yolo":             `config.yaml:2: permission.mode is "yolo"; use one of: plan, default, accept-edits, sandboxed, auto`,
		"model: a\nMODEL: b":                    "config.yaml:2: model is already set on line 1",
		"model: [a]":                            "config.yaml:1: model must be a plain value",
		"request: &a\n  retries: *a":            "config.yaml:1: request.retries must be a plain value",
		"- a":                                   "config.yaml:1: expected `name: value` lines",
		"model: a\nrequest:\n\tretries: 1":      "config.yaml:3: this is not valid YAML",
		"{\n\"model\": \"a\",\n}":               "settings.json:3: this is not valid JSON",
		"{\n\n\t\"max_turns\": true\n}":         `settings.json:3: max_turns is "true"`,
		"#" + strings.Repeat("x", maxFileBytes): "config.yaml is over the limit of 4 MiB",
	}) {
		_, err := load(t, texts{"home/" + want[:strings.IndexAny(want, ": ")]: text}, nil)
		wantError(t, err, "home/"+want)
	}
	_, err := load(t, nil, texts{"LUC_MAX_TURNS": "x"})
	wantError(t, err, `the variable LUC_MAX_TURNS is "x"`)
	if err := syscall.Mkfifo("config.yaml", 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = NewLoader(".").Load(Place{}, noEnv)
	wantError(t, err, "config.yaml is not a regular file")
}

func FuzzFiles(f *testing.F) {
	f.Add([]byte("model: &a x\nrequest: {retries: 1}\n---\ntool_env:\n  pass: [*a]\n"))
	f.Add([]byte("{\"permission\":\t{\"mode\": \"auto\"}, \"model\": \"\\/\", \"tool_env\": {\"pass\": [null, 1]}}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, path := range []string{"c.yaml", "s.json"} {
			s, err := merge([]layer{{path: path, project: true, text: text}}, noEnv, false)
			if err != nil {
				wantError(t, err, path+":")
			} else if s.Permission.Mode != api.ModeDefault || s.MaxTurns > 1000 || s.Notify.Command != "" || !slices.Equal(s.ToolEnv.Pass, nil) {
				t.Fatalf("a project got %+v", s)
			}
		}
	})
}
