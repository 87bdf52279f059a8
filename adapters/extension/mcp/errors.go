package mcp

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/engine/tool"
)

const maxExplanation = 5000

var (
	errStopped     = errors.New("luc has stopped it")
	errNeedsLogin  = errors.New("it needs a login")
	errSessionLost = errors.New("it has forgotten the session")
	errTooLarge    = errors.New("it sent a message over the limit of 32 MiB")
)

// explanation is an error that is fit for users, models and the log.
type explanation struct {
	text  string
	login bool
}

func (e *explanation) Error() string { return e.text }

// explain takes the url, which may hold a key, and the secrets out of an error.
func (l launch) explain(err error) error {
	if known, ok := errors.AsType[*explanation](err); ok {
		return known
	}
	if errors.Is(err, errNeedsLogin) {
		return &explanation{fmt.Sprintf("%v; run `luc mcp login %s`", errNeedsLogin, l.Name), true}
	}
	message := err.Error()
	if request, ok := errors.AsType[*url.Error](err); ok {
		message = fmt.Sprintf("the request to %s failed: %v", l.target, request.Err)
	} else if l.URL != "" {
		message = strings.ReplaceAll(message, l.URL, l.target)
	}
	if l.Type != stdio && strings.HasSuffix(message, ": Unauthorized") {
		message += "; check its Authorization header"
	}
	return &explanation{text: string(text.Prefix([]byte(tool.PublicURLsIn(l.secrets.Redact(message))), maxExplanation))}
}

func needsLogin(err error) bool {
	known, ok := errors.AsType[*explanation](err)
	return ok && known.login
}
