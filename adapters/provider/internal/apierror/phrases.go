package apierror

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/engine/model"
)

// Classify judges an error that a provider's program gave as bare text, with no
// status to go by. What it does not recognise is Rejected.
func FromText(text string, sentImages bool, secrets []string) *model.Error {
	words := strings.ToLower(text)
	failure := &model.Error{Message: cmp.Or(Sanitize(text, secrets), "the provider reported an error")}
	switch {
	case spentQuota(words):
	case rateLimited(words): // may speak of tokens too
		failure.Kind = model.Transient
	case overflow(words):
		failure.Kind, failure.Window = model.Overflow, window(words, errorDetail(text))
	case unavailable(words):
		failure.Kind = model.Transient
	case sentImages && badImage(words):
		failure.Kind = model.BadImage
	}
	return failure
}

func rateLimited(words string) bool {
	return containsAny(words, "rate limit", "rate_limit", "rate-limit", "ratelimit", "too many requests",
		"throttl", "resource_exhausted", "resource exhausted") || namesStatus(words, `429`)
}

func unavailable(words string) bool {
	return containsAny(words, "overloaded", "service unavailable", "temporarily unavailable", "bad gateway",
		"gateway timeout", "internal server error", "try again later") || namesStatus(words, `50[0234]|529`)
}

// namesStatus tells "HTTP 429" from a count that happens to be 429.
func namesStatus(words, statuses string) bool {
	return regexp.MustCompile(`(?:^|(?:http|status|code|error)\W{1,3})(?:` + statuses + `)\b`).MatchString(words)
}

func overflow(words string) bool {
	return containsAny(words, "prompt is too long", "prompt too long", "input is too long", "input token count",
		"context_length_exceeded", "exceed_context_size", "model token limit", "maximum prompt length",
		"maximum model length", "reduce the length of the messages") ||
		containsAny(words, "context length", "context size", "context window", "context limit") &&
			containsAny(words, "exceed", "maximum", "too long", "too large", "longer than", "greater than", "overflow")
}

// Numbers outside this range are no model's window.
const (
	minWindow = 256
	maxWindow = 100_000_000
)

// window returns the model's limit if an overflow's lower-case words name it in
// a known phrase, or else 0.
func window(words string, detail gjson.Result) int {
	const number = `(\d{1,3}(?:,\d{3})+|\d+)(?:$|[\s)"]|[.,;](?:\D|$))` // not the start of 128k or 1.5m
	digits := detail.Get("n_ctx").Raw                                   // llama.cpp
	for _, phrase := range []string{
		`\d tokens > ` + number + `maximum`,                        // Anthropic
		`exceed context limit: \d+ \+ \d+ > ` + number,             // Anthropic
		`maximum (?:context|prompt) length (?:is|of) \(?` + number, // OpenAI, vLLM, OpenRouter, xAI
		`maximum model length of ` + number,                        // vLLM
		`available context size \(` + number,                       // llama.cpp
		`maximum number of tokens allowed \(?` + number,            // Gemini
		`model token limit: ` + number,                             // Kimi
	} {
		if match := regexp.MustCompile(phrase).FindStringSubmatch(words); match != nil {
			digits = strings.ReplaceAll(match[1], ",", "")
			break
		}
	}
	if size, err := strconv.Atoi(digits); err == nil && size >= minWindow && size <= maxWindow {
		return size
	}
	return 0
}
