// Package config reads luc's layered settings.
package config

import (
	"reflect"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/permission"
)

// Settings is one reading of all layers. It does not change.
//
// Each key is declared here and nowhere else. `default` is its value if no layer
// has one and `min` its lowest. `project` says what a repository's files may do
// with it: set it, lower it, set it once trusted, or what merger.reach says of the
// mode and the model; without the tag, nothing.
type Settings struct {
	Model          string `key:"model" project:"model"`
	MaxTurns       int    `key:"max_turns" default:"1000" min:"1" project:"lower"`
	MaxRepeats     int    `key:"max_repeats" default:"8" min:"1" project:"lower"`
	MaxTokens      int    `key:"max_tokens" project:"set"`
	ThinkingBudget int    `key:"thinking_budget" project:"set"`
	RetentionDays  int    `key:"retention_days"`
	Permission     struct {
		Mode api.PermissionMode `key:"mode" default:"default" project:"mode"`
	} `key:"permission"`
	Sandbox struct {
		AllowLandlock bool `key:"allow_landlock" default:"false"`
	} `key:"sandbox"`
	ToolEnv struct {
		Pass []string `key:"pass" project:"trusted"`
	} `key:"tool_env"`
	Notify struct {
		Command string `key:"command" project:"trusted"`
	} `key:"notify"`
	Request struct {
		Retries     int           `key:"retries" default:"5"`
		RetryDelay  time.Duration `key:"retry_delay" default:"500ms"`
		IdleTimeout time.Duration `key:"idle_timeout" default:"15m" min:"1ms"`
	} `key:"request"`
	Limits struct {
		MessageBytes     int `key:"message_bytes" default:"33554432" min:"65536"`
		JSONDepth        int `key:"json_depth" default:"256" min:"8"`
		ClientQueueBytes int `key:"client_queue_bytes" default:"16777216" min:"4096"`
		ToolOutputBytes  int `key:"tool_output_bytes" default:"32768" min:"2048"`
		SavedOutputBytes int `key:"saved_output_bytes" default:"67108864" min:"2048"`
	} `key:"limits"`
	Daemon struct {
		IdleExit    time.Duration `key:"idle_exit" default:"30m"`
		UnloadAfter time.Duration `key:"unload_after" default:"30s"`
	} `key:"daemon"`

	// Rules and Directories are what listKeys have gathered from every layer.
	Rules       []permission.Rule `key:"-"`
	Directories []Directory       `key:"-"`
	// Approvals is the policy that the name of the mode implied, if any.
	Approvals api.ApprovalPolicy `key:"-"`

	// Held lists the project's settings that were left out for want of trust, and
	// Trusted is the same reading with them in. It is nil if there are none.
	Held    []string  `key:"-"`
	Trusted *Settings `key:"-"`
	// Ignored tells the user which settings of the project had no effect.
	Ignored []string `key:"-"`
}

// key is the declaration of one setting.
type key struct {
	name, variable string
	reflect.StructField
	// item is set for a list that adds up. Such a key has no field and no variable.
	item func(node *yaml.Node, source string) (any, error)
}

func (k key) from(getenv func(string) string) string {
	if k.variable == "" {
		return ""
	}
	return getenv(k.variable)
}

var keys = sync.OnceValue(func() []key { return append(keysOf(reflect.TypeFor[Settings](), ""), listKeys()...) })

func keysOf(t reflect.Type, prefix string) (found []key) {
	for field := range t.Fields() {
		switch name := prefix + field.Tag.Get("key"); {
		case name == "-":
		case field.Type.Kind() == reflect.Struct:
			found = append(found, keysOf(field.Type, name+".")...)
		default:
			found = append(found, key{name, "LUC_" + strings.ToUpper(strings.ReplaceAll(name, ".", "_")), field, nil})
		}
	}
	return found
}
