package api

import "time"

// InstallScope says for whom something is installed.
type InstallScope string

// The scopes.
const (
	ForUser    InstallScope = "user"
	ForProject InstallScope = "project"
)

// Values lists the scopes.
func (InstallScope) Values() []string { return []string{"user", "project"} }

// Where says which installations a method is about.
type Where struct {
	Cwd   string       `json:"cwd,omitempty" doc:"Default: the client's. Relative sources start from it."`
	Scope InstallScope `json:"scope,omitempty" doc:"Default user; for listings, both."`
}

// Dir returns the field that names the directory.
func (w *Where) Dir() *string { return &w.Cwd }

// Named names a package, plugin, marketplace or server.
type Named struct {
	Where
	Name string `json:"name"`
}

// InstallParams are the parameters of package/install and plugin/install.
type InstallParams struct {
	Where
	Source string `json:"source"`
	Accept string `json:"accept,omitempty" doc:"The digest that the user was shown. Without it, nothing is installed: the result says what would be."`
}

// Package is a Luc package or a Claude Code plugin.
type Package struct {
	Name        string       `json:"name" doc:"A package's module, or a plugin's name@marketplace."`
	Version     string       `json:"version"`
	Description string       `json:"description,omitempty"`
	Scope       InstallScope `json:"scope,omitempty"`
	Source      string       `json:"source,omitempty"`
	SourceType  string       `json:"source_type,omitempty"`
	Revision    string       `json:"revision,omitempty"`
	Dir         string       `json:"dir,omitempty"`
	InstalledAt time.Time    `json:"installed_at,omitzero"`
	Disabled    bool         `json:"disabled,omitempty"`
}

// Packages lists installed packages or plugins.
type Packages struct {
	Packages []Package `json:"packages"`
}

// Contents is a package with what it holds.
type Contents struct {
	Package
	Assets      []Asset      `json:"assets"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	Digest      string       `json:"digest,omitempty" doc:"Of its files, for accept."`
	Remote      bool         `json:"remote,omitempty" doc:"It was fetched from elsewhere."`
	Installed   bool         `json:"installed" doc:"Just this is in place."`
}

// SourceParams name a folder, an archive or a URL.
type SourceParams struct {
	Where
	Source string `json:"source"`
}

// EnableParams are the parameters of plugin/enable.
type EnableParams struct {
	Named
	Enabled bool `json:"enabled,omitempty" doc:"False disables it."`
}

// Marketplace is a list of plugins.
type Marketplace struct {
	Name    string    `json:"name"`
	Source  string    `json:"source"`
	Plugins []Package `json:"plugins"`
}

// Marketplaces is the result of marketplace/list.
type Marketplaces struct {
	Marketplaces []Marketplace `json:"marketplaces"`
}

// Server says how an MCP server is reached, as an entry of .mcp.json does.
type Server struct {
	Type    string            `json:"type,omitempty" doc:"stdio, http or sse."`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// AddServerParams are the parameters of mcp/add.
type AddServerParams struct {
	Named
	Server Server `json:"server"`
}

// ServerParams are the parameters of mcp/list.
type ServerParams struct {
	RuntimeParams
	Name    string `json:"name,omitempty" doc:"Only this one."`
	Connect bool   `json:"connect,omitempty" doc:"Start each and wait for it, so that the status is known."`
}

// ServerState is how an MCP server is doing.
type ServerState struct {
	Name      string   `json:"name"`
	Source    string   `json:"source,omitempty"`
	Target    string   `json:"target,omitempty" doc:"Its command or URL, without credentials."`
	Status    string   `json:"status" doc:"idle, pending, connected, needs-auth, failed or untrusted."`
	Error     string   `json:"error,omitempty"`
	Tools     []string `json:"tools,omitempty"`
	Prompts   []string `json:"prompts,omitempty"`
	Resources bool     `json:"resources,omitempty" doc:"It offers some."`
}

// Servers is the result of mcp/list.
type Servers struct {
	Servers []ServerState `json:"servers"`
}

// LoginParams are the parameters of mcp/login.
type LoginParams struct {
	RuntimeParams
	Name     string `json:"name"`
	LoginID  string `json:"login_id,omitempty" doc:"From the first call. With it, the call waits until the browser has come back."`
	Redirect string `json:"redirect,omitempty" doc:"The address that the browser ended on, if it cannot reach this machine."`
}

// Login is the result of mcp/login.
type Login struct {
	LoginID string `json:"login_id,omitempty"`
	URL     string `json:"url,omitempty" doc:"For the client to open in a browser."`
	Done    bool   `json:"done"`
}

// AdoptParams are the parameters of claude/import.
type AdoptParams struct {
	Cwd    string `json:"cwd,omitempty" doc:"Default: the client's."`
	Accept string `json:"accept,omitempty" doc:"The digest that the user was shown. Without it, nothing is brought over."`
}

// Dir returns the field that names the directory.
func (p *AdoptParams) Dir() *string { return &p.Cwd }

// Adoption is what Claude Code has set up that luc has not.
type Adoption struct {
	Servers  []ServerState `json:"servers"`
	Plugins  []Contents    `json:"plugins"`
	Skipped  []string      `json:"skipped,omitempty" doc:"What is left out, and why."`
	Digest   string        `json:"digest"`
	Imported bool          `json:"imported"`
}
