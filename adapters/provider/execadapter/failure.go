package execadapter

import (
	"errors"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/exchange"
	"github.com/luc-harness/luc/adapters/system/jsonl"
	"github.com/luc-harness/luc/engine/model"
)

// Any failure that is of neither type is the program's own fault, and final.
type (
	// reported holds the program's words, which tell what kind of failure it is.
	reported struct{ error }
	// interrupted is to a program what a broken connection is to a server.
	interrupted struct{ error }
)

func (p *Provider) classify(err error, history []*model.Message) *model.Error {
	sentImages := slices.ContainsFunc(history, func(m *model.Message) bool { return len(m.Images) > 0 })
	failure := exchange.Classify(err.Error(), sentImages, p.Secrets)
	failure.Message = "the provider's program failed: " + failure.Message
	if _, ok := errors.AsType[reported](err); ok {
		return failure
	}
	if _, ok := errors.AsType[interrupted](err); ok {
		return &model.Error{Kind: model.Transient, Message: failure.Message}
	}
	return &model.Error{Kind: model.Rejected, Message: failure.Message}
}

// lastWords returns as much of the end of standard error as fits a message, which
// is cut at its own end. It cuts between words, or half a key could remain.
func lastWords(child *jsonl.Child) string {
	const most = 800
	text := child.Stderr()
	if len(text) > most {
		if blank := strings.IndexAny(text[len(text)-most:], " \t\n"); blank >= 0 {
			text = "..." + text[len(text)-most+blank:]
		}
	}
	if text == "" {
		return ""
	}
	return "; stderr: " + text
}
