package exchange

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/adapters/provider/internal/sse"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/tool"
)

// Malformed is the failure for an event that is not JSON.
func Malformed(data string) error {
	return transient("the provider sent an event that is not JSON: %s", data)
}

// CheckTunnel is an http.Transport's OnProxyConnectResponse. It keeps the
// status of a refusal, which tells a wrong password from an outage.
func CheckTunnel(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	return Reported{Status: resp.StatusCode, Header: resp.Header, Body: "the proxy refused the connection; check HTTPS_PROXY"}
}

// classify turns any failure into the engine's terms; cause is why the request's
// context ended, if it did. The message may still hold secrets.
func (e Endpoint) classify(err, cause error, sentImages bool) *model.Error {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return failure
	}
	if reported, ok := errors.AsType[Reported](err); ok {
		return reported.classify(sentImages)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	server := tool.PublicURL(e.Base.String())
	switch {
	case errors.Is(err, sse.ErrTooLong):
		return rejected("the provider's reply is over the limit of %d MiB", fragment.MaxReply>>20)
	case errors.Is(cause, errSilent):
		return transient("%s sent nothing for %s; raise the idle timeout if the model needs longer", server, e.IdleTimeout)
	case untrusted:
		return rejected("%s: %v; to trust a private authority, set SSL_CERT_FILE", server, err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return rejected("%s does not speak TLS; start the base URL with http://", server)
	}
	return transient("the connection to %s failed: %v", server, err)
}

func rejected(format string, args ...any) *model.Error {
	return &model.Error{Kind: model.Rejected, Message: fmt.Sprintf(format, args...)}
}

func transient(format string, args ...any) *model.Error {
	return &model.Error{Kind: model.Transient, Message: fmt.Sprintf(format, args...)}
}
