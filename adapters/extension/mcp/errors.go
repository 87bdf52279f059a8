package mcp

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

const maxErrorBytes = 5000

var (
	errStopped     = errors.New("luc has stopped it")
	errNeedsLogin  = errors.New("it needs a login")
	errSessionLost = errors.New("it has forgotten the session")
	errTooLarge    = errors.New("it sent a message over the limit of 32 MiB")
)

// redactedError is an error that is fit for users, models and the log.
type redactedError struct {
	text       string
	needsLogin bool
}

func (e *redactedError) Error() string { return e.text }

// publicError returns an error without the server's secrets, and without its full URL, which may hold a key.
func (l launch) publicError(err error) error {
	if redacted, ok := errors.AsType[*redactedError](err); ok {
		return redacted
	}
	if errors.Is(err, errNeedsLogin) {
		return &redactedError{text: fmt.Sprintf("%v; run `luc mcp login %s`", errNeedsLogin, l.Name), needsLogin: true}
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
	message = tool.PublicURLsIn(l.secrets.Redact(message))
	return &redactedError{text: render.Prefix(message, maxErrorBytes)}
}

func needsLogin(err error) bool {
	redacted, ok := errors.AsType[*redactedError](err)
	return ok && redacted.needsLogin
}
