package apierror

import (
	"cmp"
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

func (r Reported) Classify(sentImages bool) *model.Error {
	detail := errorDetail(r.Body)
	said := cmp.Or(serverText(detail), strings.TrimSpace(r.Body), http.StatusText(r.Status))
	codes := strings.ToLower(detail.Get("type").String() + " " + detail.Get("code").String() + " " + detail.Get("status").String())
	status := cmp.Or(r.Status, impliedStatus(detail, codes))
	words := codes + " " + strings.ToLower(said)
	failure := &model.Error{Status: r.Status, RetryAfter: retryAfter(r.Header, detail)}

	advice := ""
	switch {
	case status == http.StatusUnauthorized:
		advice = " (check the API key)"
	case status == http.StatusPaymentRequired, spentQuota(words) && !perMinute(detail):
		advice = " (the account's quota or credit is spent)"
	case status == http.StatusTooManyRequests:
		failure.Kind = model.Transient
	case overflow(words):
		failure.Kind, failure.Window = model.Overflow, window(words, detail)
	case sentImages && status <= http.StatusInternalServerError && badImage(words):
		failure.Kind = model.BadImage
	case status == http.StatusRequestEntityTooLarge:
		failure.Kind = model.Overflow
	case status == http.StatusNotFound:
		advice = " (check the model name and the base URL)"
	case worthRetrying(status, r.Header):
		failure.Kind = model.Transient
	}
	failure.Message = r.Error() + advice + ": " + said
	return failure
}

// errorDetail finds the value that describes the error, wherever a vendor puts it.
func errorDetail(body string) gjson.Result {
	root, _ := fragment.Parse(strings.TrimPrefix(body, "error:"))
	if root.IsArray() {
		root = root.Get("0")
	}
	for _, path := range []string{"error", "choices.0.error", "response.error"} {
		if detail := root.Get(path); detail.IsObject() || detail.Str != "" && !root.Get("message").Exists() {
			return detail
		}
	}
	return root
}

func IsErrorBody(body string) bool { return serverText(errorDetail(body)) != "" }

func serverText(detail gjson.Result) string {
	text := cmp.Or(detail.Str, detail.Get("message").String(), detail.Get("Message").String(), detail.Get("detail").String())
	// OpenRouter's own message says only that the upstream failed.
	return strings.TrimSpace(text + " " + detail.Get("metadata.raw").String())
}

// impliedStatus is the HTTP status that an error inside a stream stands for.
func impliedStatus(detail gjson.Result, codes string) int {
	switch code := int(detail.Get("code").Int()); {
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
	if strings.HasPrefix(header.Get("X-Amzn-Errortype"), "ModelStreamErrorException") { // Bedrock, with a 424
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

func spentQuota(words string) bool {
	return containsAny(words, "insufficient_quota", "exceeded your current quota", "exceeded_current_quota",
		"billing_error", "billing_hard_limit", "credit balance", "insufficient balance", "insufficient credits",
		"budget_exceeded", "spend limit", "api usage limits", "free-models-per-day", "too many tokens per day")
}

// perMinute tells Gemini's rate limit from its daily quota, which it words alike.
func perMinute(detail gjson.Result) bool {
	quotas := detail.Get("details").Raw
	return strings.Contains(quotas, "PerMinute") && !strings.Contains(quotas, "PerDay")
}

func badImage(words string) bool {
	// A model's name may hold "vision" or "image" too.
	unknownModel := containsAny(words, "not_found", "not found", "does not exist")
	return !unknownModel && containsAny(words, "image", " vision", "multimodal", "multi-modal", "content must be a string")
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func retryAfter(header http.Header, detail gjson.Result) time.Duration {
	for _, text := range []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s", detail.Get("details.#.retryDelay|0").Str} {
		if wait, err := time.ParseDuration(text); err == nil && wait > 0 {
			return wait
		}
	}
	at, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date")) // the server's clock may differ from ours
	if err != nil {
		now = time.Now()
	}
	return max(at.Sub(now), 0)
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
