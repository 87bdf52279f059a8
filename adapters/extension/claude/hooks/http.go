package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"

	"github.com/luc-harness/luc/engine/tool"
)

// TransportKey is the key of the Transport in Session.Shared.
const TransportKey = "transport"

// Transport returns the HTTP transport for a client's environment, which may name a proxy.
type Transport = func(getenv func(string) string) http.RoundTripper

// runHTTP runs a handler of the type http. Its errors name only the host, since the
// rest of a URL may be a secret.
func (r *runner) runHTTP(ctx context.Context, input []byte) (response, error) {
	transport, _ := r.session.Shared(TransportKey, func() any { return nil }).(Transport)
	if transport == nil {
		return response{}, errors.New("this session has no way to the network")
	}
	limits, _ := r.session.Shared(LimitsKey, func() any { return Limits{} }).(Limits)
	if !limits.allowsURL(r.address) {
		err := fmt.Errorf("allowedHttpHookUrls does not list its url at %s; add the url there, or remove the hook", r.address.Host)
		return response{}, interruptedError{error: err}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.address.String(), bytes.NewReader(input))
	if err != nil {
		return response{}, r.unreachable(err)
	}
	getenv := r.session.Facts().Getenv
	var secrets tool.Secrets
	request.Header.Set("Content-Type", "application/json")
	for key, value := range r.Headers {
		request.Header.Set(key, os.Expand(value, func(name string) string {
			if !slices.Contains(r.AllowedEnvVars, name) || !limits.allowsVariable(name) {
				return ""
			}
			secrets = secrets.With(getenv(name))
			return getenv(name)
		}))
	}
	client := http.Client{
		Transport:     transport(getenv),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	answer, err := client.Do(request)
	if err != nil {
		return response{}, r.unreachable(err)
	}
	defer answer.Body.Close()
	switch answer.StatusCode / 100 {
	case 2: // The body is the output.
	case 3:
		return response{}, fmt.Errorf("%s answered with a redirect (%d), which is not followed; give the final address as url",
			r.address.Host, answer.StatusCode)
	default:
		return response{}, fmt.Errorf("%s answered %d %s", r.address.Host, answer.StatusCode, http.StatusText(answer.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxOutput+1))
	if err != nil {
		return response{}, r.unreachable(err)
	}
	if len(body) > maxOutput {
		return response{}, errTooMuchOutput()
	}
	return response{stdout: secrets.Redact(string(body))}, nil
}

func (r *runner) unreachable(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("the request to %s failed: %w", r.address.Host, err)
}
