// Package config reads luc's layered settings.
package config

import (
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
)

// Settings is one reading of all layers. It does not change.
//
// Each key is declared here and nowhere else. `default` is its value if no layer
// has one and `min` its lowest. `project` says what a repository's files may do
// with it: set it, lower it, or set it to one value; without the tag, nothing.
type Settings struct {
	Model          string `key:"model" project:"set"`
	MaxTurns       int    `key:"max_turns" default:"1000" min:"1" project:"lower"`
	MaxRepeats     int    `key:"max_repeats" default:"8" min:"1" project:"lower"`
	MaxTokens      int    `key:"max_tokens" project:"set"`
	ThinkingBudget int    `key:"thinking_budget" project:"set"`
	RetentionDays  int    `key:"retention_days"`
	Permission     struct {
		Mode api.PermissionMode `key:"mode" default:"default" project:"=default"`
	} `key:"permission"`
	ToolEnv struct {
		Pass []string `key:"pass"`
	} `key:"tool_env"`
	Notify struct {
		Command string `key:"command"`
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

	// Ignored tells the user which settings of the project had no effect.
	Ignored []string `key:"-"`
}

// key is the declaration of one setting.
type key struct {
	name, variable string
	reflect.StructField
}

var keys = sync.OnceValue(func() []key { return keysOf(reflect.TypeFor[Settings](), "") })

func keysOf(t reflect.Type, prefix string) (found []key) {
	for field := range t.Fields() {
		switch name := prefix + field.Tag.Get("key"); {
		case name == "-":
		case field.Type.Kind() == reflect.Struct:
			found = append(found, keysOf(field.Type, name+".")...)
		default:
			found = append(found, key{name, "LUC_" + strings.ToUpper(strings.ReplaceAll(name, ".", "_")), field})
		}
	}
	return found
}
