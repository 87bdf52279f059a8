package apierror

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/engine/model"
)

// FromText classifies an error that a provider's program gave as bare text, with no
// status to go by. An error that it does not recognise is Rejected.
func FromText(message string, sentImages bool, secrets []string) *model.Error {
	text := strings.ToLower(message)
	failure := &model.Error{Kind: model.Rejected, Message: cmp.Or(Sanitize(message, secrets), "the provider reported an error")}
	switch {
	case saysQuotaSpent(text): // Waiting does not help, though the text may speak of a rate limit too.
	case saysRateLimited(text): // This comes before overflow, because a rate limit may speak of tokens too.
		failure.Kind = model.Transient
	case saysStaleThinking(text):
		failure.Kind = model.StaleThinking
	case saysOverflow(text):
		failure.Kind = model.Overflow
		failure.Window = statedWindow(text, errorDetail(message))
	case saysUnavailable(text):
		failure.Kind = model.Transient
	case sentImages && saysBadImage(text):
		failure.Kind = model.BadImage
	}
	return failure
}

// The functions below look for the vendors' phrases in the lower-case text of an error.

func saysQuotaSpent(text string) bool {
	return containsAny(text, "insufficient_quota", "exceeded your current quota", "exceeded_current_quota",
		"billing_error", "billing_hard_limit", "credit balance", "insufficient balance", "insufficient credits",
		"budget_exceeded", "spend limit", "api usage limits", "free-models-per-day", "too many tokens per day")
}

func saysRateLimited(text string) bool {
	return containsAny(text, "rate limit", "rate_limit", "rate-limit", "ratelimit", "too many requests",
		"throttl", "resource_exhausted", "resource exhausted") || namesStatus(text, `429`)
}

func saysUnavailable(text string) bool {
	return containsAny(text, "overloaded", "service unavailable", "temporarily unavailable", "bad gateway",
		"gateway timeout", "internal server error", "try again later") || namesStatus(text, `50[0234]|529`)
}

// namesStatus tells "HTTP 429" from a count that happens to be 429.
func namesStatus(text, statuses string) bool {
	return regexp.MustCompile(`(?:^|(?:http|status|code|error)\W{1,3})(?:` + statuses + `)\b`).MatchString(text)
}

func saysBadImage(text string) bool {
	// The name of a model that was not found may hold "vision" or "image" too.
	unknownModel := containsAny(text, "not_found", "not found", "does not exist")
	return !unknownModel && containsAny(text, "image", " vision", "multimodal", "multi-modal", "content must be a string")
}

// saysStaleThinking reports whether the server refused reasoning that was sent back to it.
func saysStaleThinking(text string) bool {
	text = strings.ReplaceAll(text, "`", "")
	anthropic := containsAny(text, "bound to a different conversation", "invalid signature in thinking", "invalid data in redacted_thinking",
		"thinking.signature", "must contain thinking", "redacted_thinking blocks in the latest assistant message cannot be modified")
	openAI := strings.Contains(text, "invalid_encrypted_content") ||
		(strings.Contains(text, "encrypted content") && containsAny(text, "could not be verified", "could not be decrypted"))
	gemini := containsAny(text, "corrupted thought signature", "invalid thought signature", "thought signature is not valid")
	return anthropic || openAI || gemini
}

// saysOverflow reports whether the request did not fit the model's context window.
func saysOverflow(text string) bool {
	if containsAny(text, "prompt is too long", "prompt too long", "input is too long", "input token count",
		"context_length_exceeded", "exceed_context_size", "model token limit", "maximum prompt length",
		"maximum model length", "reduce the length of the messages") {
		return true
	}
	return containsAny(text, "context length", "context size", "context window", "context limit") &&
		containsAny(text, "exceed", "maximum", "too long", "too large", "longer than", "greater than", "overflow")
}

// statedWindow returns the model's context window if an overflow names it in a known phrase, or else 0.
func statedWindow(text string, detail gjson.Result) int {
	// number does not match the start of "128k" or "1.5m".
	const number = `(\d{1,3}(?:,\d{3})+|\d+)(?:$|[\s)"]|[.,;](?:\D|$))`
	// A number outside this range is no model's window.
	const minWindow, maxWindow = 256, 100_000_000

	digits := detail.Get("n_ctx").Raw // llama.cpp
	for _, phrase := range []string{
		`\d tokens > ` + number + `maximum`,                        // Anthropic
		`exceed context limit: \d+ \+ \d+ > ` + number,             // Anthropic
		`maximum (?:context|prompt) length (?:is|of) \(?` + number, // OpenAI, vLLM, OpenRouter, xAI
		`maximum model length of ` + number,                        // vLLM
		`available context size \(` + number,                       // llama.cpp
		`maximum number of tokens allowed \(?` + number,            // Gemini
		`model token limit: ` + number,                             // Kimi
	} {
		if match := regexp.MustCompile(phrase).FindStringSubmatch(text); match != nil {
			digits = strings.ReplaceAll(match[1], ",", "")
			break
		}
	}
	if size, err := strconv.Atoi(digits); err == nil && size >= minWindow && size <= maxWindow {
		return size
	}
	return 0
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
