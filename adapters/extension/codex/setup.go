// Package codex copies the user's MCP servers and instructions from Codex, whose files it never writes.
package codex

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// Setup is the two folders of an import.
type Setup struct {
	// Dir is Codex's folder, and Home is luc's.
	Dir  string
	Home string
	// InstructionDirs are the folders from which luc reads the user's AGENTS.md and CLAUDE.md.
	InstructionDirs []string
	Files           *disk.Files
}

// Plan is what an import would copy, and what it would leave out.
type Plan struct {
	Instructions *api.CopiedFile
	Skipped      []string

	setup        Setup
	servers      []mcp.Definition
	instructions []byte
}

// Plan finds what luc lacks. coming are the servers that the same import takes from elsewhere.
func (s Setup) Plan(coming []api.ServerState) *Plan {
	p := &Plan{setup: s}
	taken := map[string]string{} // why a name cannot be used
	for _, server := range coming {
		taken[server.Name] = "Claude Code has one of that name"
	}
	for _, server := range mcp.Load(&disk.Tracker{}, s.serversFile(), asset.Origin{}).Assets {
		taken[server.Name] = "luc has one of that name"
	}
	path := filepath.Join(s.Dir, "config.toml")
	config, err := load(path)
	if err == nil {
		err = p.addServers(path, config, taken)
	}
	if err != nil {
		p.skip("Codex's MCP servers: %v", err)
	}
	if err := p.addInstructions(); err != nil {
		p.skip("Codex's instructions: %v", err)
	}
	return p
}

func (s Setup) serversFile() string { return filepath.Join(s.Home, "mcp.json") }

func (p *Plan) skip(format string, args ...any) {
	p.Skipped = append(p.Skipped, fmt.Sprintf(format, args...))
}

// addInstructions plans a copy among the user's rules, so that their own AGENTS.md stays as it is.
func (p *Plan) addInstructions() error {
	for _, name := range []string{"AGENTS.override.md", "AGENTS.md"} { // Codex reads the first that has any text
		source := filepath.Join(p.setup.Dir, name)
		content, err := load(source)
		if err != nil {
			return err
		}
		if len(content) == 0 {
			continue
		}
		target := filepath.Join(p.setup.Home, "rules", "codex.md")
		known := []string{target}
		for _, dir := range p.setup.InstructionDirs {
			known = append(known, filepath.Join(dir, "AGENTS.md"), filepath.Join(dir, "CLAUDE.md"))
		}
		isSame := func(path string) bool {
			other, _ := load(path) // one that cannot be read gives the model nothing
			return bytes.Equal(other, content)
		}
		if slices.ContainsFunc(known, isSame) {
			return errors.New("luc has them")
		}
		if _, err := os.Lstat(target); err == nil {
			return fmt.Errorf("%s differs from %s; remove that copy to import them anew", source, target)
		}
		p.Instructions = &api.CopiedFile{Source: source, Target: target}
		p.instructions = slices.Concat(content, []byte("\n"))
		return nil
	}
	return nil
}

// load returns a file's text as UTF-8, without blanks at its end. A missing file has none.
func load(path string) ([]byte, error) {
	resolved, err := disk.Resolve("/", "", path)
	if err != nil {
		return nil, err
	}
	data, err := disk.Load(resolved)
	return bytes.TrimRight(text.Detect(data).Decode(data), " \t\r\n"), err
}

// Servers describes the servers, without their credentials.
func (p *Plan) Servers() (servers []api.ServerState) {
	for _, d := range p.servers {
		servers = append(servers, api.ServerState{Name: d.Name, Source: d.Source, Target: d.Target(), Status: "idle"})
	}
	return servers
}

// Digest covers all that would be copied, with the secrets that are not shown.
func (p *Plan) Digest() string {
	facts := fmt.Appendf(nil, "%q", p.instructions)
	for _, d := range p.servers {
		facts = fmt.Appendf(facts, " %q %q", d.Name, d.Server)
	}
	return tool.Digest(facts)
}

// Apply copies it all. After a failure, a new plan has the rest.
func (p *Plan) Apply() error {
	for _, d := range p.servers {
		if err := mcp.Add(p.setup.Files, p.setup.serversFile(), d.Name, d.Server); err != nil {
			return err
		}
	}
	if p.Instructions == nil {
		return nil
	}
	target, err := disk.Resolve("/", "", p.Instructions.Target)
	if err != nil {
		return err
	}
	return p.setup.Files.UpdateUnder(0o077, target, func([]byte) ([]byte, error) { return p.instructions, nil })
}
