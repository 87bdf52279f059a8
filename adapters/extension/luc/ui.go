package luc

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// parseUI loses only the entry that has a fault, unless that is a policy.
func parseUI(f *file) (found asset.Found, err error) {
	var m struct {
		Schema   string      `yaml:"schema"`
		ID       string      `yaml:"id"`
		Requires []string    `yaml:"requires_host_capabilities"`
		Commands []yaml.Node `yaml:"commands"`
		Views    []yaml.Node `yaml:"views"`
		Policies []yaml.Node `yaml:"approval_policies"`
	}
	if err = f.decode(&m); err == nil {
		err = f.checkSchema(m.Schema, "luc.ui/v1")
	}
	if err == nil && word(m.ID) == "" {
		err = f.errorf("id", "the manifest needs an id")
	}
	if err != nil && strings.Contains(word(string(configfile.Text(f.data))), "approval_policies") {
		return brokenGuard(f, err), nil
	}
	if err != nil {
		return found, err
	}
	for _, node := range m.Policies { // whatever the rest requires, a guard stays up
		policy, err := parsePolicy(f, &node)
		if err != nil {
			policy = brokenGuard(f, err)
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

func parseEntries(f *file, kind api.AssetKind, nodes []yaml.Node, parse func(*file, *yaml.Node) (asset.Found, error)) (found asset.Found) {
	for _, node := range nodes {
		more, err := parse(f, &node)
		if err != nil {
			more.Diagnostics = []api.Diagnostic{configfile.Diagnose(kind, f.path, err)}
		}
		found.Add(more)
	}
	return found
}

func shortcut(text string) string { return strings.Join(strings.Fields(word(text)), "") }
