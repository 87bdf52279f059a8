package api

import "time"

// ScheduleSpec says what is to run, and when.
type ScheduleSpec struct {
	Name       string         `json:"name"`
	Cron       string         `json:"cron" doc:"Five fields, or a word such as @daily."`
	TimeZone   string         `json:"time_zone,omitempty" doc:"An IANA name. Default: the client's TZ, else the machine's."`
	Prompt     string         `json:"prompt"`
	Cwd        string         `json:"cwd,omitempty" doc:"Default: the client's."`
	Model      string         `json:"model,omitempty" doc:"Default: the one that a run would use today."`
	Once       bool           `json:"once,omitempty" doc:"Remove it after its first run."`
	Approvals  ApprovalPolicy `json:"approvals,omitempty" doc:"Default deny."`
	MaxTurns   int            `json:"max_turns,omitempty"`
	MaxCostUSD float64        `json:"max_cost_usd,omitempty"`
	TimeoutMS  int64          `json:"timeout_ms,omitempty"`
	Permissions
}

// Schedule is a ScheduleSpec that has been stored, with its state.
type Schedule struct {
	ScheduleSpec
	NextRun time.Time `json:"next_run,omitzero"`
	Runs    []Run     `json:"runs" doc:"The last few, newest first."`
}

// Run is one time that a schedule was due or fired.
type Run struct {
	At        time.Time  `json:"at"`
	SessionID string     `json:"session_id,omitempty"`
	Skipped   string     `json:"skipped,omitempty" doc:"Why no session was started."`
	Status    TurnStatus `json:"status,omitempty" doc:"In cron/list: how the session's last turn ended, unless it is still at work or was deleted."`
	Error     string     `json:"error,omitempty" doc:"Why that turn did not complete."`
}

// Schedules is the result of cron/list.
type Schedules struct {
	Schedules []Schedule `json:"schedules"`
}

// ScheduleRef names a schedule.
type ScheduleRef struct {
	Name string `json:"name"`
}

// The methods about schedules.
var (
	CronCreate = Method[ScheduleSpec, Schedule]{
		Name: "cron/create",
		Doc:  "Stores a schedule, whose runs are new sessions. It is refused if no stored credential could run it.",
	}
	CronList = Method[Empty, Schedules]{
		Name: "cron/list", Repeatable: true,
		Doc: "Lists the schedules.",
	}
	CronDelete = Method[ScheduleRef, Empty]{
		Name: "cron/delete",
		Doc:  "Removes a schedule. A run under way goes on.",
	}
	CronRun = Method[ScheduleRef, Run]{
		Name: "cron/run",
		Doc:  "Fires a schedule now, and answers once its session has started.",
	}
)
