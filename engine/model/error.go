package model

import "time"

// Kind is what the engine needs to know about a failed request.
type Kind int

// The kinds of failure.
const (
	// Rejected is any failure that sending the request again cannot cure: a bad
	// key, a spent quota, an unknown model.
	Rejected Kind = iota
	// Transient is worth a retry: a rate limit, an overload, a broken or silent
	// connection, a stream without its final event.
	Transient
	// Overflow means that the request does not fit the model's window.
	Overflow
	// BadImage means that the request would pass without its images.
	BadImage
	// StaleThinking means that the request would pass without the signed or encrypted
	// reasoning of earlier replies, which the provider no longer accepts.
	StaleThinking
)

// Error is a failed request. Its message is fit to store and show: it carries
// the server's own text, shortened, and no credential.
type Error struct {
	Kind    Kind
	Message string
	// RetryAfter is how long the server asked us to wait, if it did.
	RetryAfter time.Duration
	// LimitReset is how long it is until the rate limit that is used up is reset, if the server said so.
	// A request may pass well before that.
	LimitReset time.Duration
	// Window is the size in tokens that the server named with an Overflow, or 0.
	Window int
	// Status is that of HTTP, or 0.
	Status int
}

func (e *Error) Error() string { return e.Message }
