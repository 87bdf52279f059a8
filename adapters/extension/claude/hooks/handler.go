package hooks

import (
	"cmp"
	"context"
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
	typeMCPTool = "mcp_tool"
)

const (
	// maxCommand keeps a command well inside Linux's 128 KiB for one argument.
	maxCommand = 64 << 10
	maxTimeout = 365 * 24 * time.Hour
)

// definition is a handler as its file spells it.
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
	// id is unique, and safe to use in the name of a file.
	id string
	// askClient runs a handler of the type client.
	askClient func(ctx context.Context, input []byte) (response, error)
}

// decode reads and checks the handler's definition.
func (h *handler) decode(node *yaml.Node) error {
	err := configfile.Decode(h.path, node, &h.definition)
	// The rule is taken even after an error, so that a broken guard blocks only the calls that it was meant for.
	h.If = strings.TrimSpace(h.If)
	if looksLikeRule(h.If) {
		h.filter.rule = h.If
	}
	if err != nil {
		return err
	}
	h.Type = cmp.Or(strings.ToLower(strings.TrimSpace(h.Type)), typeCommand)
	h.OnFailure = strings.ToLower(strings.TrimSpace(h.OnFailure))
	if err := h.check(); err != nil {
		return configfile.Errorf(h.path, h.line, "%v", err)
	}
	if err := h.setTimeout(); err != nil {
		return configfile.Errorf(h.path, h.line, "%v", err)
	}
	return nil
}

// check checks the keys that the type of the handler needs, and parses its URL.
func (h *handler) check() error {
	if h.If != h.filter.rule {
		return errors.New(`"if" must be one permission rule, such as Bash(git push:*)`)
	}
	switch h.Type {
	case typeCommand:
		shell := strings.ToLower(h.Shell)
		switch {
		case strings.TrimSpace(h.Command) == "":
			return errors.New(`a command hook needs "command"`)
		case len(h.Command) > maxCommand:
			return errors.New("the command is over the limit of 64 KiB; put it in a script")
		case h.Args == nil && shell != "" && shell != "bash":
			return fmt.Errorf(`the shell must be bash; to use %.40q, make it the "command" and give it "args"`, h.Shell)
		}
	case typeHTTP:
		address, err := url.Parse(strings.TrimSpace(h.URL))
		if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
			return errors.New(`an http hook needs a "url" that starts with http:// or https://`)
		}
		h.address = address
	case typePrompt, typeAgent:
		if strings.TrimSpace(h.Prompt) == "" {
			return fmt.Errorf(`a hook of type %s needs "prompt"`, h.Type)
		}
	case typeMCPTool:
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

// identity is the text by which a hook is recognised after its file was edited.
func (h *handler) identity() string { return h.filter.String() + "\x00" + h.runs() }

// title names the handler in messages.
func (h *handler) title() string {
	if h.Type == typeClient {
		return h.event.name + " hook of " + h.path
	}
	return fmt.Sprintf("%s at %s:%d", h.event.name, h.path, h.line)
}

func (h *handler) description() string {
	text := h.event.name + h.filter.String()
	if why := h.whyNeverFires(); why != "" {
		return text + " (never fires: " + why + ")"
	}
	return text
}

// whyNeverFires says why the handler can never run, or returns "".
func (h *handler) whyNeverFires() string {
	switch {
	case !h.event.isSupported():
		return "luc has no such event"
	case h.If != "" && !h.event.hasCall():
		return `"if" does not apply to this event`
	}
	return ""
}

// usedKeys returns the keys that have an effect on a handler of this type and event.
func (h *handler) usedKeys() []string {
	keys := []string{"type", "if", "timeout", "once", "description"}
	if h.OnFailure == onFailureContinue || h.blocksOnFailure() {
		keys = append(keys, "onFailure")
	}
	switch h.Type {
	case typeHTTP:
		return append(keys, "url", "headers", "allowedEnvVars")
	case typePrompt, typeAgent:
		return append(keys, "prompt", "model", "continueOnBlock")
	case typeMCPTool:
		return append(keys, "server", "tool", "input")
	}
	return append(keys, "command", "args", "shell", "async", "asyncRewake", "rewakeMessage", "rewakeSummary")
}

// runs describes what the handler does. It has all that the user needs to decide on trust, and no secret.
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
	case typeMCPTool:
		input, _ := api.Encode(h.Input) // check has made sure that it encodes.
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

// inBackground reports whether the handler is declared to run without being waited for.
func (h *handler) inBackground() bool { return h.Type == typeCommand && bool(h.Async || h.AsyncRewake) }

// canObject reports whether a failure of the handler could count as an objection. At a stop it
// cannot, since an objection there keeps the turn going.
func (h *handler) canObject() bool { return h.event.canBlock && !h.event.isStop() && !h.inBackground() }

const onFailureContinue = "continue"

// blocksOnFailure reports whether onFailure asks for a failure to block. Any value but "continue" does.
func (h *handler) blocksOnFailure() bool {
	return h.OnFailure != "" && h.OnFailure != onFailureContinue && h.canObject()
}
