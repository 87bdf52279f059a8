package api

// Task is work beside a session's turns: a background command, a subagent, an
// item of the shared list, or the team that shares it.
type Task struct {
	ID          string     `json:"id" doc:"The kind and a number, such as job-2. Unique in the session."`
	Kind        TaskKind   `json:"kind"`
	Status      TaskStatus `json:"status"`
	Description string     `json:"description"`
	Name        string     `json:"name,omitempty" doc:"Of a team, or of an agent that has one."`
	Owner       string     `json:"owner,omitempty" doc:"The member who has taken the item."`
	Progress    int        `json:"progress,omitempty" doc:"From 0 to 100."`
	Note        string     `json:"note,omitempty"`
	CallID      string     `json:"call_id,omitempty" doc:"The call that started it."`
	Background  bool       `json:"background,omitempty" doc:"No call waits for it, so its end is told by mail."`
	Command     string     `json:"command,omitempty"`
	PID         int        `json:"pid,omitempty"`
	Log         string     `json:"log,omitempty" doc:"The blob with a job's output; task/output reads it."`
	Terminal    bool       `json:"terminal,omitempty" doc:"The job runs in a terminal, which task/screen shows."`
	KeepRunning bool       `json:"keep_running,omitempty" doc:"The job outlives a completed turn that has end_processes."`
	AgentType   string     `json:"agent_type,omitempty"`
	SubagentID  string     `json:"subagent_id,omitempty" doc:"An agent's session."`
	Result      string     `json:"result,omitempty" doc:"How a job ended, or an agent's last report."`
}

// Running reports whether a process or a session is at work on the task.
func (t Task) Running() bool {
	return t.Status == TaskRunning && (t.Kind == TaskJob || t.Kind == TaskAgent)
}

// TaskKind says what a task is.
type TaskKind string

// The kinds of task.
const (
	TaskJob   TaskKind = "job"
	TaskAgent TaskKind = "agent"
	TaskItem  TaskKind = "task"
	TaskTeam  TaskKind = "team"
)

// Values lists the kinds.
func (TaskKind) Values() []string { return []string{"job", "agent", "task", "team"} }

// TaskStatus says how far a task has come.
type TaskStatus string

// The statuses of a task. TaskStopped means that somebody stopped it, and TaskInterrupted
// that the daemon ended while it ran.
const (
	TaskPending     TaskStatus = "pending"
	TaskRunning     TaskStatus = "running"
	TaskCompleted   TaskStatus = "completed"
	TaskFailed      TaskStatus = "failed"
	TaskStopped     TaskStatus = "stopped"
	TaskInterrupted TaskStatus = "interrupted"
)

// Values lists the statuses.
func (TaskStatus) Values() []string {
	return []string{"pending", "running", "completed", "failed", "stopped", "interrupted"}
}

// Subagent describes a session that another session started: its type, and what it may do.
type Subagent struct {
	Type      string         `json:"type"`
	Name      string         `json:"name,omitempty" doc:"Its address, as a member of a team."`
	Above     []string       `json:"above" doc:"The sessions above it, from the user's own down to its parent."`
	Denied    []string       `json:"denied,omitempty" doc:"The deny rules that those had beyond the settings."`
	Mode      PermissionMode `json:"mode,omitempty" doc:"The mode that its type asks for. It holds if it is narrower than the parent's."`
	Isolated  bool           `json:"isolated,omitempty" doc:"Its worktree was made for it."`
	Tools     []string       `json:"tools,omitzero" doc:"The only tools that it has; absent if they are not limited."`
	ToolRules [][]string     `json:"tool_rules,omitempty" doc:"The tools of its type and of those above it, where these hold patterns such as Bash(git:*)."`
}

// TaskUpdated is the data of task.updated.
type TaskUpdated struct {
	Task
}

// MailReceived is the data of mail.received.
type MailReceived struct {
	MailID string `json:"mail_id" doc:"The input_id of the message.user that delivers it, or the id of the turn that it starts."`
	From   string `json:"from" doc:"A member's name or a task's id."`
	Text   string `json:"text"`
}

func (TaskUpdated) EventType() string  { return "task.updated" }
func (MailReceived) EventType() string { return "mail.received" }

// Tasks is the result of task/list.
type Tasks struct {
	Tasks []Task `json:"tasks"`
}

// TaskRef names a task.
type TaskRef struct {
	SessionRef
	TaskID string `json:"task_id" doc:"An id, or an agent's name."`
}

// TaskText is the result of task/output.
type TaskText struct {
	Task Task   `json:"task"`
	Text string `json:"text" doc:"The last 64 KiB of a job's log, or an agent's report."`
}

// The methods about tasks.
var (
	TaskList = Method[SessionRef, Tasks]{
		Name: "task/list", Repeatable: true,
		Doc: "Lists a session's jobs, subagents and shared list, oldest first.",
	}
	TaskOutput = Method[TaskRef, TaskText]{
		Name: "task/output", Repeatable: true,
		Doc: "Returns a task with what it has produced so far.",
	}
	TaskStop = Method[TaskRef, Task]{
		Name: "task/stop", Repeatable: true,
		Doc: "Stops a job or a subagent, and answers once it has ended.",
	}
)
