package hooks

import (
	"cmp"
	"context"

	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
)

// deliver passes on what a run in the background has to say. It can decide nothing.
func (r *runner) deliver(answer reply, err error) {
	defer rescue.To(r.report)
	if err != nil {
		r.report(err)
		return
	}
	out := parseOutput(answer.stdout)
	r.reportUnused(out)
	notice := out.systemMessage
	switch {
	case answer.blocks && bool(r.AsyncRewake) && !r.jobs.ending():
		notice = lines(notice, cmp.Or(out.rewakeSummary, r.RewakeSummary))
		r.woke.Store(true)
		defer r.session.Wake(lines(cmp.Or(r.RewakeMessage, "The "+r.title()+" reports:"), cmp.Or(answer.stderr, out.reason, out.context, out.text)))
	case answer.blocks:
		notice = lines(notice, answer.stderr)
	case out.context != "" && !r.event.observed:
		mailboxOf(r.session).put(out.context)
		r.session.Extend(mailboxKey, courier)
	}
	if notice = lines(notice, missingProgram(answer)); notice == "" {
		return
	}
	if _, err := r.session.Act(context.Background(), r.title(), api.ClientAction{Kind: api.ActNote, Title: r.event.name + " hook", Body: notice}); err != nil {
		r.report(err)
	}
}
