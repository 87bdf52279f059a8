package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	typeCommand = "command"
	typeHTTP    = "http"
	typePrompt  = "prompt"
	typeAgent   = "agent"
	typeTool    = "mcp_tool"
)

const (
	// maxCommand keeps a command well inside Linux's 128 KiB for one argument.
	maxCommand = 64 << 10
	maxTimeout = 365 * 24 * time.Hour
)

// definition is a handler as it is written.
type definition struct {
	Type      string `yaml:"type"`
	If        string `yaml:"if"`
	Timeout   string `yaml:"timeout"`
	Once      flag   `yaml:"once"`
	OnFailure string `yaml:"onFailure"`

	Command       string   `yaml:"command"`
	Args          []string `yaml:"args"`
	Shell         string   `yaml:"shell"`
	Async         flag     `yaml:"async"`
	AsyncRewake   flag     `yaml:"asyncRewake"`
	RewakeMessage string   `yaml:"rewakeMessage"`
	RewakeSummary string   `yaml:"rewakeSummary"`

	URL            string            `yaml:"url"`
	Headers        map[string]string `yaml:"headers"`
	AllowedEnvVars []string          `yaml:"allowedEnvVars"`

	Prompt          string `yaml:"prompt"`
	Model           string `yaml:"model"`
	ContinueOnBlock *flag  `yaml:"continueOnBlock"`

	Server string            `yaml:"server"`
	Tool   string            `yaml:"tool"`
	Input  configfile.Object `yaml:"input"`
}

// handler is one hook of a file. It serves every session, and does not change
// once the file is loaded.
type handler struct {
	definition
	event   event
	filter  filter
	timeout time.Duration
	address *url.URL
	origin  Origin
	path    string
	line    int
	// id is unique, and fit for a file's name.
	id string
}

func (h *handler) decode(node *yaml.Node) error {
	err := configfile.Decode(h.path, node, &h.definition)
	if h.If = strings.TrimSpace(h.If); looksLikeRule(h.If) {
		h.filter.rule = h.If // also for a broken guard
	}
	if err != nil {
		return err
	}
	h.Type = cmp.Or(strings.ToLower(strings.TrimSpace(h.Type)), typeCommand)
	h.OnFailure = strings.ToLower(strings.TrimSpace(h.OnFailure))
	if err := cmp.Or(h.check(), h.setTimeout()); err != nil {
		return configfile.Errorf(h.path, h.line, "%v", err)
	}
	return nil
}

func (h *handler) check() (err error) {
	if h.If != h.filter.rule {
		return errors.New(`"if" must be one permission rule, such as Bash(git push:*)`)
	}
	switch h.Type {
	case typeCommand:
		switch shell := strings.ToLower(h.Shell); {
		case strings.TrimSpace(h.Command) == "":
			return errors.New(`a command hook needs "command"`)
		case len(h.Command) > maxCommand:
			return errors.New("the command is over the limit of 64 KiB; put it in a script")
		case h.Args == nil && shell != "" && shell != "bash":
			return fmt.Errorf(`the shell must be bash; to use %.40q, make it the "command" and give it "args"`, h.Shell)
		}
	case typeHTTP:
		if h.address, err = url.Parse(strings.TrimSpace(h.URL)); err != nil || h.address.Host == "" || h.address.Scheme != "http" && h.address.Scheme != "https" {
			return errors.New(`an http hook needs a "url" that starts with http:// or https://`)
		}
	case typePrompt, typeAgent:
		if strings.TrimSpace(h.Prompt) == "" {
			return fmt.Errorf(`a hook of type %s needs "prompt"`, h.Type)
		}
	case typeTool:
		if h.Server == "" || h.Tool == "" {
			return errors.New(`an mcp_tool hook needs "server" and "tool"`)
		}
		if _, err := api.Encode(h.Input); err != nil {
			return errors.New(`"input" must hold only what JSON can`)
		}
	default:
		return fmt.Errorf("%.40q is no type of hook; use command, http, prompt, agent or mcp_tool", h.Type)
	}
	return nil
}

func (h *handler) setTimeout() error {
	seconds, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(h.Timeout), "0"), 64)
	switch {
	case err == nil && seconds > 0:
		h.timeout = time.Duration(min(seconds, maxTimeout.Seconds()) * float64(time.Second))
	case err != nil || seconds != 0:
		return errors.New(`"timeout" must be a positive number of seconds`)
	case h.event.point == hook.SessionEnd:
		h.timeout = 1500 * time.Millisecond
	case h.Type == typePrompt:
		h.timeout = 30 * time.Second
	case h.Type == typeAgent:
		h.timeout = time.Minute
	default:
		h.timeout = 10 * time.Minute
	}
	return nil
}

// identity is what makes it the same hook after its file was edited.
func (h *handler) identity() string { return h.filter.String() + "\x00" + h.runs() }

// title is its name for people.
func (h *handler) title() string {
	return fmt.Sprintf("%s at %s:%d", h.event.name, h.path, h.line)
}

func (h *handler) description() string {
	text := h.event.name + h.filter.String()
	if why := h.neverFires(); why != "" {
		return text + " (never fires: " + why + ")"
	}
	return text
}

// neverFires says why the handler can never run, or returns "".
func (h *handler) neverFires() string {
	switch {
	case h.event.point == "" && !h.event.observed:
		return "luc has no such event"
	case h.If != "" && !h.event.hasCall():
		return `"if" does not apply to this event`
	}
	return ""
}

// usedKeys returns the keys that have an effect on a handler of this type and event.
func (h *handler) usedKeys() []string {
	keys := []string{"type", "if", "timeout", "once", "description"}
	if h.OnFailure == failureContinues || h.blocksOnFailure() {
		keys = append(keys, "onFailure")
	}
	switch h.Type {
	case typeHTTP:
		return append(keys, "url", "headers", "allowedEnvVars")
	case typePrompt, typeAgent:
		return append(keys, "prompt", "model", "continueOnBlock")
	case typeTool:
		return append(keys, "server", "tool", "input")
	}
	return append(keys, "command", "args", "shell", "async", "asyncRewake", "rewakeMessage", "rewakeSummary")
}

// runs returns all that the user needs to decide on trust, and no secret.
func (h *handler) runs() string {
	switch h.Type {
	case typeHTTP:
		text := "POST " + tool.PublicURL(h.address.String())
		if len(h.Headers) > 0 {
			text += ", headers " + strings.Join(slices.Sorted(maps.Keys(h.Headers)), " ")
		}
		if len(h.AllowedEnvVars) > 0 {
			text += ", variables " + strings.Join(h.AllowedEnvVars, " ")
		}
		return text
	case typePrompt, typeAgent:
		return strings.TrimSpace(h.Type+" "+h.Model) + ": " + h.Prompt
	case typeTool:
		input, _ := api.Encode(h.Input) // check has tried it
		return strings.TrimSuffix(h.toolName()+" "+string(input), " null")
	}
	if h.Args == nil {
		return h.Command
	}
	words := []string{quote(h.Command)}
	for _, arg := range h.Args {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ")
}
