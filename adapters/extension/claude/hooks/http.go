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

// TransportKey is where Session.Shared has a Transport.
const TransportKey = "transport"

// Transport returns the way to the network for a client's environment.
type Transport = func(getenv func(string) string) http.RoundTripper

// post runs a handler of the type http. Its errors name only the host, since the
// rest of a URL may be a secret.
func (r *runner) post(ctx context.Context, input []byte) (reply, error) {
	transport, _ := r.session.Shared(TransportKey, func() any { return nil }).(Transport)
	if transport == nil {
		return reply{}, errors.New("this session has no way to the network")
	}
	limits, _ := r.session.Shared(LimitsKey, func() any { return Limits{} }).(Limits)
	if !limits.allowsURL(r.address) {
		return reply{}, cutShort{error: fmt.Errorf("allowedHttpHookUrls does not list its url at %s; add the url there, or remove the hook", r.address.Host)}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.address.String(), bytes.NewReader(input))
	if err != nil {
		return reply{}, r.unreachable(err)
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
	client := http.Client{Transport: transport(getenv), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return reply{}, r.unreachable(err)
	}
	defer response.Body.Close()
	switch response.StatusCode / 100 {
	case 2:
	case 3:
		return reply{}, fmt.Errorf("%s answered with a redirect (%d), which is not followed; give the final address as url", r.address.Host, response.StatusCode)
	default:
		return reply{}, fmt.Errorf("%s answered %d %s", r.address.Host, response.StatusCode, http.StatusText(response.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxOutput+1))
	if err != nil {
		return reply{}, r.unreachable(err)
	}
	if len(body) > maxOutput {
		return reply{}, errFlood()
	}
	return reply{stdout: secrets.Redact(string(body))}, nil
}

func (r *runner) unreachable(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("the request to %s failed: %w", r.address.Host, err)
}
