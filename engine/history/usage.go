package history

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// request is what the events message.assistant and usage.added have in common.
type request struct {
	at      time.Time
	Purpose string `json:"purpose"`
	Model   string `json:"model"`
	api.Bill
	CacheMiss *api.CacheMiss `json:"cache_miss"`
}

// Usage adds up the requests of all sessions.
func Usage(ctx context.Context, log session.Log, p api.UsageParams) (api.UsageReport, error) {
	report := api.UsageReport{Rows: []api.UsageRow{}, Total: api.UsageRow{Key: "total"}}
	rows := map[string]*api.UsageRow{}
	labels := map[string]string{}
	for s, err := range allSessions(log) {
		if err != nil {
			return report, err
		}
		labels[s.ID] = cmp.Or(s.Name, s.Title)
		if s.UpdatedAt.Before(p.Since) && s.Status == api.StatusIdle {
			continue
		}
		requests, err := fold[[]request]{name: "usage-1", step: addRequest}.of(ctx, log, s)
		if err != nil {
			return report, err
		}
		for _, r := range requests {
			if r.at.Before(p.Since) {
				continue
			}
			key := keyOf(p, s, r)
			if rows[key] == nil {
				rows[key] = &api.UsageRow{Key: key}
			}
			r.addTo(rows[key])
			r.addTo(&report.Total)
		}
	}
	for _, row := range rows {
		row.Label = labels[row.Key]
		report.Rows = append(report.Rows, *row)
	}
	slices.SortFunc(report.Rows, func(a, b api.UsageRow) int {
		if cmp.Or(p.By, api.ByDay) == api.ByDay {
			return cmp.Compare(a.Key, b.Key)
		}
		return cmp.Or(cmp.Compare(b.CostUSD, a.CostUSD), cmp.Compare(b.Usage.PromptTokens(), a.Usage.PromptTokens()), cmp.Compare(a.Key, b.Key))
	})
	return report, nil
}

// addRequest leaves out what a session has copied from another, and what its subagents
// have passed up: those sessions count it.
func addRequest(requests *[]request, _ uint64, eventType string, encoded []byte) int {
	switch {
	case isOneOf(eventType, api.SessionCopied{}):
		*requests = nil
	case isOneOf(eventType, api.AssistantMessage{}, api.UsageAdded{}):
		var e struct {
			Time time.Time
			Data request
		}
		if json.Unmarshal(encoded, &e) == nil && e.Data.Purpose != api.PurposeSubagent {
			e.Data.at = e.Time
			*requests = append(*requests, e.Data)
		}
		return len(encoded)
	}
	return skipped(encoded)
}

func keyOf(p api.UsageParams, s api.Session, r request) string {
	switch p.By {
	case api.ByProject:
		return s.Home()
	case api.ByModel:
		return r.Model
	case api.BySession:
		return s.Family()
	default:
		return r.at.In(time.FixedZone("", p.UTCOffset)).Format(time.DateOnly)
	}
}

func (r request) addTo(row *api.UsageRow) {
	row.Requests++
	row.Usage = row.Usage.Plus(r.Usage)
	row.CacheHitRate = float64(row.Usage.CacheReadTokens) / float64(max(row.Usage.PromptTokens(), 1))
	row.CostUSD = api.Dollars(row.CostUSD + r.Known())
	if r.CostUSD == nil {
		row.Unpriced++
	}
	if miss := r.CacheMiss; miss != nil {
		row.CacheMisses++
		if miss.CostUSD != nil {
			row.MissCostUSD = api.Dollars(row.MissCostUSD + *miss.CostUSD)
		}
	}
}
