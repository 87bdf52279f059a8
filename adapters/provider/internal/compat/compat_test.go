package compat

import (
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

func TestEffortOf(t *testing.T) {
	for _, c := range []struct {
		effort api.Effort
		budget int
		levels []api.Effort
		want   api.Effort
	}{
		{"", 0, []api.Effort{"high"}, ""},
		{"", 8000, nil, "medium"},
		{"", 8000, []api.Effort{"high", "max"}, "high"},
		{"max", 1000, nil, "max"},
		{"max", 0, []api.Effort{"low", "medium", "high"}, "high"},
		{"xhigh", 0, []api.Effort{"high", "max"}, "high"},
		{"low", 0, []api.Effort{"minimal", "max"}, "max"},
		{"low", 0, []api.Effort{"minimal"}, "low"},
	} {
		if got := EffortOf(model.Request{Effort: c.effort, ThinkingBudget: c.budget}, c.levels); got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}
