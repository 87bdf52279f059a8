// Package apierror reads the errors that providers report, and decides what each
// means to the engine: retry, compact the history, drop an image, or give up.
package apierror

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/engine/model"
)

// Reported is a failure in the server's own words.
type Reported struct {
	// Status is 0 for an error inside a stream.
	Status int
	Header http.Header
	Body   string
}

// Error leaves out the body, which may hold secrets.
func (r Reported) Error() string {
	if r.Status == 0 {
		return "the provider reported an error"
	}
	return fmt.Sprintf("the provider answered HTTP %d", r.Status)
}

// Classify returns the failure in the engine's terms. Its message may still hold secrets.
func (r Reported) Classify(sentImages bool) *model.Error {
	detail := errorDetail(r.Body)
	message := cmp.Or(serverMessage(detail), strings.TrimSpace(r.Body), http.StatusText(r.Status))
	codes := strings.ToLower(detail.Get("type").String() + " " + detail.Get("code").String() + " " + detail.Get("status").String())
	status := cmp.Or(r.Status, impliedStatus(detail, codes))
	text := codes + " " + strings.ToLower(message)
	failure := &model.Error{Kind: model.Rejected, Status: r.Status, RetryAfter: retryAfter(r.Header, detail)}

	advice := ""
	switch {
	case status == http.StatusUnauthorized:
		advice = " (check the API key)"
	case status == http.StatusPaymentRequired, saysQuotaSpent(text) && !isPerMinuteQuota(detail):
		advice = " (the account's quota or credit is spent)"
	case status == http.StatusTooManyRequests:
		failure.Kind = model.Transient
		failure.LimitReset = limitReset(r.Header)
	case saysStaleThinking(text):
		failure.Kind = model.StaleThinking
	case saysOverflow(text):
		failure.Kind = model.Overflow
		failure.Window = statedWindow(text, detail)
	case sentImages && status <= http.StatusInternalServerError && saysBadImage(text):
		failure.Kind = model.BadImage
	case status == http.StatusRequestEntityTooLarge:
		failure.Kind = model.Overflow
	case status == http.StatusNotFound:
		advice = " (check the model name and the base URL)"
	case worthRetrying(status, r.Header):
		failure.Kind = model.Transient
	}
	failure.Message = r.Error() + advice + ": " + message
	return failure
}

// errorDetail finds the value that describes the error, wherever a vendor puts it.
func errorDetail(body string) gjson.Result {
	root, _ := fragment.Parse(strings.TrimPrefix(body, "error:"))
	if root.IsArray() {
		root = root.Get("0")
	}
	for _, path := range []string{"error", "choices.0.error", "response.error"} {
		detail := root.Get(path)
		isOnlyMessage := detail.Str != "" && !root.Get("message").Exists()
		if detail.IsObject() || isOnlyMessage {
			return detail
		}
	}
	return root
}

// IsErrorBody reports whether body is JSON that describes an error.
func IsErrorBody(body string) bool { return serverMessage(errorDetail(body)) != "" }

func serverMessage(detail gjson.Result) string {
	text := cmp.Or(detail.Str, detail.Get("message").String(), detail.Get("Message").String(), detail.Get("detail").String())
	// OpenRouter's own message says only that the upstream failed.
	return strings.TrimSpace(text + " " + detail.Get("metadata.raw").String())
}

// impliedStatus is the HTTP status that an error inside a stream stands for.
func impliedStatus(detail gjson.Result, codes string) int {
	code := int(detail.Get("code").Int())
	switch {
	case code >= 400 && code < 600:
		return code
	case containsAny(codes, "rate_limit", "resource_exhausted"):
		return http.StatusTooManyRequests
	case containsAny(codes, "authentication", "invalid_api_key"):
		return http.StatusUnauthorized
	case containsAny(codes, "too_large"):
		return http.StatusRequestEntityTooLarge
	case containsAny(codes, "invalid", "badrequest", "bad_request", "permission", "not_found", "content_filter", "content_policy"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func worthRetrying(status int, header http.Header) bool {
	if strings.HasPrefix(header.Get("X-Amzn-Errortype"), "ModelStreamErrorException") { // Bedrock sends this with a 424.
		return true
	}
	if verdict, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil {
		return verdict
	}
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly:
		return true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return false
	}
	return status >= http.StatusInternalServerError
}

// isPerMinuteQuota tells Gemini's rate limit from its daily quota, which it words alike.
func isPerMinuteQuota(detail gjson.Result) bool {
	quotas := detail.Get("details").Raw
	return strings.Contains(quotas, "PerMinute") && !strings.Contains(quotas, "PerDay")
}

// retryAfter returns how long the server asks us to wait, or 0.
func retryAfter(header http.Header, detail gjson.Result) time.Duration {
	durations := []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s", detail.Get("details.#.retryDelay|0").Str}
	for _, text := range durations {
		if wait, err := time.ParseDuration(text); err == nil && wait > 0 {
			return wait
		}
	}
	at, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0
	}
	return max(at.Sub(serverTime(header)), 0)
}

// Malformed returns the failure for an event that is not JSON.
func Malformed(data string) error {
	return Transient("the provider sent an event that is not JSON: %s", data)
}

// Rejected returns a failure that a retry would not cure.
func Rejected(format string, args ...any) *model.Error {
	return &model.Error{Kind: model.Rejected, Message: fmt.Sprintf(format, args...)}
}

// Transient returns a failure that is worth a retry.
func Transient(format string, args ...any) *model.Error {
	return &model.Error{Kind: model.Transient, Message: fmt.Sprintf(format, args...)}
}

// HasStatus reports whether err is a *model.Error with one of the HTTP statuses.
func HasStatus(err error, statuses ...int) bool {
	failure, ok := errors.AsType[*model.Error](err)
	return ok && slices.Contains(statuses, failure.Status)
}

// RefusalMentions reports whether err is a server's refusal of a request as invalid, in words that hold one of the phrases.
func RefusalMentions(err error, phrases ...string) bool {
	return HasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity) && containsAny(err.Error(), phrases...)
}
