package luc

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

type uiManifest struct {
	Schema   string      `yaml:"schema"`
	ID       string      `yaml:"id"`
	Requires []string    `yaml:"requires_host_capabilities"`
	Commands []yaml.Node `yaml:"commands"`
	Views    []yaml.Node `yaml:"views"`
	Policies []yaml.Node `yaml:"approval_policies"`
}

// parseUI reads a manifest of commands, views and approval policies. A broken command or
// view costs only that entry. A broken policy denies every tool.
func parseUI(f *manifestFile) (asset.Found, error) {
	m, err := decodeUI(f)
	if err != nil {
		mayHavePolicies := strings.Contains(strings.ToLower(string(configfile.Text(f.data))), "approval_policies")
		if mayHavePolicies {
			return brokenPolicy(f, err), nil
		}
		return asset.Found{}, err
	}

	// The policies come first, because they apply even if luc lacks a required capability.
	var found asset.Found
	for _, node := range m.Policies {
		policy, err := parsePolicy(f, &node)
		if err != nil {
			policy = brokenPolicy(f, err)
		}
		found.Add(policy)
	}
	if err := protocol.Require(m.Requires); err != nil {
		return found, f.errorf("requires_host_capabilities", "%v", err)
	}
	found.Add(parseEntries(f, api.KindCommand, m.Commands, parseCommand))
	found.Add(parseEntries(f, api.KindView, m.Views, parseView))
	return found, nil
}

func decodeUI(f *manifestFile) (uiManifest, error) {
	var m uiManifest
	if err := f.decode(&m); err != nil {
		return m, err
	}
	if err := f.checkSchema(m.Schema, "luc.ui/v1"); err != nil {
		return m, err
	}
	if isBlank(m.ID) {
		return m, f.errorf("id", "the manifest needs an id")
	}
	return m, nil
}

// parseEntryFunc reads one entry of a list in a manifest.
type parseEntryFunc func(*manifestFile, *yaml.Node) (asset.Found, error)

func parseEntries(f *manifestFile, kind api.AssetKind, nodes []yaml.Node, parse parseEntryFunc) asset.Found {
	var found asset.Found
	for _, node := range nodes {
		entry, err := parse(f, &node)
		if err != nil {
			entry = configfile.Fault(kind, f.path, err)
		}
		found.Add(entry)
	}
	return found
}

// normalizeShortcut turns "Ctrl + K" into "ctrl+k".
func normalizeShortcut(text string) string { return strings.Join(strings.Fields(keyword(text)), "") }
