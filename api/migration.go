package api

// MigrateParams are the parameters of migration/run.
type MigrateParams struct {
	AdoptParams
	Only MigrationPart `json:"only,omitempty" doc:"Default: both parts."`
}

// MigrationPart is a part of what other programs have.
type MigrationPart string

// The setup is MCP servers, plugins and instructions.
const (
	MigrateSetup    MigrationPart = "setup"
	MigrateSessions MigrationPart = "sessions"
)

// Values lists the parts.
func (MigrationPart) Values() []string { return []string{"setup", "sessions"} }

// Migration is what Claude Code and Codex have that luc has not. Its digest covers the setup
// alone, since a session that is in use grows at any time.
type Migration struct {
	Adoption
	Instructions *CopiedFile   `json:"instructions,omitempty" doc:"The user's AGENTS.md for Codex."`
	Sessions     []PastSession `json:"sessions" doc:"The workspace's new and changed sessions, the most recently used first."`
	Unchanged    int           `json:"unchanged_sessions" doc:"How many more luc has as they are."`
}

// CopiedFile is a file and its copy.
type CopiedFile struct {
	Source string `json:"source"`
	Target string `json:"target"`
}

// PastSession is a session of another program.
type PastSession struct {
	SessionSource
	Path      string   `json:"path" doc:"The program's file."`
	Cwd       string   `json:"cwd" doc:"Its directory in luc."`
	Replaces  string   `json:"replaces,omitempty" doc:"An earlier import of it that has not been used, and is deleted."`
	Beside    string   `json:"beside,omitempty" doc:"An earlier import of it that has been used, and stays."`
	Damage    []string `json:"damage,omitempty" doc:"The parts of it that cannot be read."`
	SessionID string   `json:"session_id,omitempty" doc:"Its id in luc, once it is imported."`
}
