package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/adapters/tools/browser"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/permission"
)

// Directory is an item of permission.additional_directories.
type Directory struct {
	Path        string
	FromProject bool
}

func (d Directory) String() string { return d.Path }

// AllowedHost is an item of sandbox.allowed_hosts.
type AllowedHost struct {
	netpolicy.HostPattern
	Managed bool
}

func allowedHost(text, _ string) (any, error) {
	pattern, err := netpolicy.ParseHostPattern(text)
	return AllowedHost{HostPattern: pattern}, err
}

// listKeys are the lists that add up across layers. Viper would replace them,
// and would lose where each item is from.
func listKeys() []key {
	rules := func(action api.Action) key {
		return key{
			name: "permission." + string(action),
			item: scalar(func(text, source string) (any, error) { return permission.Parse(action, text, source) }),
		}
	}
	return []key{
		rules(api.ActionAllow), rules(api.ActionAsk), rules(api.ActionDeny),
		{name: "browser.logins", item: func(node *yaml.Node, _ string) (any, error) { return browser.ParseLogin(node) }},
		{name: "sandbox.allowed_hosts", item: scalar(allowedHost)},
		{name: "permission.path_rules", item: pathRule},
		{
			name: "permission.denied_commands",
			item: scalar(func(text, source string) (any, error) { return permission.DeniedCommand(text, source) }),
		},
		{name: "permission.additional_directories", item: scalar(func(text, _ string) (any, error) { return Directory{Path: text}, nil })},
	}
}

func scalar(parse func(text, source string) (any, error)) func(*yaml.Node, string) (any, error) {
	return func(node *yaml.Node, source string) (any, error) {
		if node.Kind != yaml.ScalarNode || strings.TrimSpace(node.Value) == "" || strings.Contains(node.Value, "\ufffd") {
			return nil, errors.New("each item must be a text in UTF-8; put quotes around it")
		}
		return parse(strings.TrimSpace(node.Value), source)
	}
}

func pathRule(node *yaml.Node, source string) (any, error) {
	fields := map[string]string{}
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			fields[strings.ToLower(pair[0].Value)] = strings.TrimSpace(followAlias(pair[1]).Value)
		}
	}
	allow, err := strconv.ParseBool(fields["allow"])
	if err != nil || fields["pattern"] == "" || len(node.Content) != 4 {
		return nil, errors.New(`each item must be like {pattern: "/etc/*", allow: false}`)
	}
	return permission.PathRule(fields["pattern"], allow, source)
}

// assignItems takes a lone value for a list of one.
func (p *parser) assignItems(k key, node *yaml.Node) error {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode || node.Tag == "!!null" {
		items = node.Content
	}
	for _, item := range items {
		value, err := k.item(followAlias(item), fmt.Sprintf("%s:%d", p.path, item.Line))
		if err != nil && k.name == "permission.allow" { // without it, luc only asks more
			value = skipped(fmt.Sprintf("an allow rule was skipped: %v", err))
		} else if err != nil {
			return p.fail(item.Line, "%s: %v", k.name, err)
		}
		p.found = append(p.found, assignment{k, value, item.Line})
	}
	return nil
}
