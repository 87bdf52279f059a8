package config

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/api"
)

const claudeSection = "permissions"

// Besides values of luc's own keys, a file of Claude Code gives assignments of these types.
type (
	// restriction holds wherever it is from, since it can only tighten.
	restriction func(*Restrictions)
	// Variable is an entry of env.
	Variable struct{ Name, Value string }
	// claudeModel is a model by Claude Code's name for it.
	claudeModel string
	// managedText is instructions from the administrator.
	managedText string
	// skipped tells the user of a value that is wrong and was passed over.
	skipped string
	// unused names a key that has no effect in luc.
	unused string
)

// claudeKey is one key of such a file.
type claudeKey struct {
	*parser
	// name is dotted, and spelt as in the file.
	name  string
	line  int
	value *yaml.Node
}

func (m claudeKey) source() string { return fmt.Sprintf("%s, %s:%d", m.name, m.path, m.line) }

func (m claudeKey) add(value any) error {
	m.found = append(m.found, assignment{key{name: m.name}, value, m.line})
	return nil
}

func (m claudeKey) unused() error { return m.add(unused(m.name)) }

// claudeKeys says what each key of Claude Code's settings does in luc, by its dotted
// name in lower case. Any other is named as unused.
var claudeKeys = sync.OnceValue(func() map[string]func(claudeKey) error {
	keys := map[string]func(claudeKey) error{
		"permissions.allow":                 sets("permission.allow"),
		"permissions.ask":                   sets("permission.ask"),
		"permissions.deny":                  sets("permission.deny"),
		"permissions.additionaldirectories": sets("permission.additional_directories"),
		"permissions.defaultmode":           defaultMode,
		"apikeyhelper":                      sets("providers.anthropic.api_key_command"),
		"autocompactenabled":                sets("compaction.enabled"),
		"env":                               variables,
		"model":                             func(m claudeKey) error { return m.add(claudeModel(strings.TrimSpace(m.value.Value))) },
		"claudemd":                          managedOnly(func(m claudeKey) error { return m.add(managedText(m.value.Value)) }),

		"permissions.disablebypasspermissionsmode":                whenSet(func(r *Restrictions) *string { return &r.NoAuto }),
		"permissions.disableautomode":                             whenSet(func(r *Restrictions) *string { return &r.NoAuto }),
		"disableautomode":                                         whenSet(func(r *Restrictions) *string { return &r.NoAuto }),
		"ignorepatterns":                                          ignorePatterns,
		"permissions.blockreadsoutsideworkingdirectories":         whenSet(func(r *Restrictions) *string { return &r.ReadsInside }),
		"permissions.blockfiletoolreadsoutsideworkingdirectories": whenSet(func(r *Restrictions) *string { return &r.ReadsInside }),
		"permissions.blockwritesoutsideworkingdirectories":        whenSet(func(r *Restrictions) *string { return &r.WritesInside }),
		"permissions.workingdirectoriesexclude":                   pathList(func(r *Restrictions) *[]string { return &r.Outside }),
		"permissions.denyinsteadofprompting":                      whenSet(func(r *Restrictions) *string { return &r.NoPrompts }),
		"allowmanagedpermissionrulesonly": managedOnly(whenSet(func(r *Restrictions) *string {
			return &r.ManagedRulesOnly
		})),
		"policyhelper": managedOnly(whenSet(func(r *Restrictions) *string {
			return &r.UnknownPolicy
		})),

		"sandbox.enabled":                  whenSet(func(r *Restrictions) *string { return &r.Sandbox }),
		"sandbox.failifunavailable":        whenSet(func(r *Restrictions) *string { return &r.NeedsSandbox }),
		"sandbox.allowunsandboxedcommands": whenFalse(func(r *Restrictions) *string { return &r.NoUnsandboxed }),
		"sandbox.filesystem.denyread":      pathList(func(r *Restrictions) *[]string { return &r.SandboxHidden }),
		"sandbox.filesystem.denywrite":     pathList(func(r *Restrictions) *[]string { return &r.SandboxReadOnly }),
		"sandbox.filesystem.deny":          closedPaths,
		"sandbox.filesystem.ask":           closedPaths,
		"sandbox.credentials.files":        closedPaths,
		"sandbox.credentials.envvars":      closedVariables,

		"sandbox.network.alloweddomains":          allowedDomains,
		"sandbox.network.denieddomains":           deniedDomains,
		"sandbox.network.deny":                    deniedDomains,
		"sandbox.network.strictallowlist":         whenSet(func(r *Restrictions) *string { return &r.OnlyListedHosts }),
		"sandbox.network.allowmanageddomainsonly": managedOnly(whenSet(func(r *Restrictions) *string { return &r.OnlyManagedHosts })),
		"sandbox.network.allowlocalbinding":       localBinding,
		"sandbox.enableweakernetworkisolation":    sets("sandbox.allow_trustd"),

		"availablemodels":      list(func(r *Restrictions) *[]List { return &r.AllowedModels }),
		"availablemodelsmatch": exactModels,
		"deniedmodels":         list(func(r *Restrictions) *[]List { return &r.DeniedModels }),
		"allowedproviders":     managedOnly(list(func(r *Restrictions) *[]List { return &r.AllowedProviders })),
		"maxeffortlevel":       effort(func(r *Restrictions) *api.Effort { return &r.MaxEffort }),
		"lockedeffortlevel":    managedOnly(effort(func(r *Restrictions) *api.Effort { return &r.LockedEffort })),
		"automemoryenabled":    whenFalse(func(r *Restrictions) *string { return &r.NoMemory }),
		"claudemdexcludes":     textList(func(r *Restrictions) *[]string { return &r.SkippedInstructions }),

		"disabledmcpjsonservers":        textList(func(r *Restrictions) *[]string { return &r.Assets.DisabledProjectServers }),
		"allowedmcpservers":             list(func(r *Restrictions) *[]List { return &r.Assets.AllowedServers }),
		"deniedmcpservers":              list(func(r *Restrictions) *[]List { return &r.Assets.DeniedServers }),
		"allowmanagedmcpserversonly":    managedOnly(whenSet(func(r *Restrictions) *string { return &r.Assets.ManagedServersOnly })),
		"allowmanagedhooksonly":         managedOnly(whenSet(func(r *Restrictions) *string { return &r.Assets.ManagedHooksOnly })),
		"strictpluginonlycustomization": managedOnly(pluginsOnly),
		"strictknownmarketplaces":       managedOnly(list(func(r *Restrictions) *[]List { return &r.Assets.AllowedMarketplaces })),
		"allowedmarketplaces":           managedOnly(list(func(r *Restrictions) *[]List { return &r.Assets.AllowedMarketplaces })),
		"blockedmarketplaces":           managedOnly(list(func(r *Restrictions) *[]List { return &r.Assets.DeniedMarketplaces })),
		"disablesideloadflags":          managedOnly(whenSet(func(r *Restrictions) *string { return &r.NoSideloading })),
		"disablebundledskills":          whenSet(func(r *Restrictions) *string { return &r.Assets.NoBundledSkills }),
		"skilloverrides":                skillOverrides,
	}
	// These are read with the extensions, or forbid what luc never does.
	for _, name := range []string{
		"$schema", "hooks", "disableallhooks", "disableskillshellexecution", "enabledplugins", "extraknownmarketplaces",
		"allowedhttphookurls", "httphookallowedenvvars", "pluginconfigs",
		"enforceavailablemodels",
	} {
		keys[name] = func(claudeKey) error { return nil }
	}
	return keys
})

// isClaudeKey reports whether a dotted name in lower case is such a key, or a section of them.
func isClaudeKey(name string) bool {
	for known := range claudeKeys() {
		if known == name || strings.HasPrefix(known, name+".") {
			return true
		}
	}
	return false
}

// claude reads an object of Claude Code's settings. prefix is its dotted name and a dot, or "".
func (p *parser) claude(node *yaml.Node, prefix string) error {
	pairs, err := p.members(node)
	for _, pair := range pairs {
		if err := p.claudeMember(claudeKey{p, prefix + pair[0].Value, pair[0].Line, pair[1]}); err != nil {
			return err
		}
	}
	return err
}

func (p *parser) claudeMember(m claudeKey) error {
	name := strings.ToLower(m.name)
	read, known := claudeKeys()[name]
	switch {
	case m.value.Tag == "!!null":
		return nil
	case known:
		return read(m)
	case isClaudeKey(name):
		return p.claude(m.value, m.name+".")
	}
	return m.unused()
}

func (p *parser) members(node *yaml.Node) ([][]*yaml.Node, error) {
	if node.Kind != yaml.MappingNode && node.Tag != "!!null" {
		return nil, p.fail(node.Line, "expected an object here")
	}
	return slices.Collect(slices.Chunk(node.Content, 2)), nil
}

// items returns the members of a list. A lone value stands for a list of one.
func (m claudeKey) items() []*yaml.Node {
	if m.value.Kind == yaml.SequenceNode {
		return m.value.Content
	}
	return []*yaml.Node{m.value}
}

// entryOf returns the plain values of an object by their names in lower case, or a
// text under "". A list of words is joined with NULs.
func entryOf(node *yaml.Node) map[string]string {
	if node.Kind != yaml.MappingNode {
		return map[string]string{"": node.Value}
	}
	entry := map[string]string{}
	for pair := range slices.Chunk(node.Content, 2) {
		var words []string
		for _, word := range pair[1].Content {
			words = append(words, word.Value)
		}
		entry[strings.ToLower(pair[0].Value)] = pair[1].Value + strings.Join(words, "\x00")
	}
	return entry
}

// sets reads a key that is another name for one of luc's.
func sets(name string) func(claudeKey) error {
	return func(m claudeKey) error {
		k, _ := lookup(name)
		return m.assign(k, m.line, m.value)
	}
}

// managedOnly reads a key that counts only in managed settings, as in Claude Code.
func managedOnly(read func(claudeKey) error) func(claudeKey) error {
	return func(m claudeKey) error {
		if !m.managed {
			return m.unused()
		}
		return read(m)
	}
}

func isFalse(node *yaml.Node) bool { return strings.EqualFold(node.Value, "false") }

// whenSet reads a key that restricts with any value but false.
func whenSet(field func(*Restrictions) *string) func(claudeKey) error {
	return func(m claudeKey) error {
		if isFalse(m.value) {
			return nil
		}
		return m.add(restriction(func(r *Restrictions) { *field(r) = m.source() }))
	}
}

// whenFalse reads a key that restricts when it is false.
func whenFalse(field func(*Restrictions) *string) func(claudeKey) error {
	return func(m claudeKey) error {
		if !isFalse(m.value) {
			return nil
		}
		return m.add(restriction(func(r *Restrictions) { *field(r) = m.source() }))
	}
}

func textList(field func(*Restrictions) *[]string) func(claudeKey) error {
	return func(m claudeKey) error {
		var values []string
		for _, item := range m.items() {
			if item.Kind != yaml.ScalarNode || item.Value == "" {
				return m.fail(item.Line, "%s must be a list of texts", m.name)
			}
			values = append(values, item.Value)
		}
		return m.add(restriction(func(r *Restrictions) { *field(r) = append(*field(r), values...) }))
	}
}

// pathList is textList for paths, which start at the folder that the file is for.
func pathList(field func(*Restrictions) *[]string) func(claudeKey) error {
	return func(m claudeKey) error {
		for _, item := range m.items() {
			item.Value = m.fromRoot(item.Value)
		}
		return textList(field)(m)
	}
}

func list(field func(*Restrictions) *[]List) func(claudeKey) error {
	return func(m claudeKey) error {
		read := List{Source: m.source(), Managed: m.managed}
		for _, item := range m.items() {
			entry := entryOf(item)
			if _, err := regexp.Compile(entry["hostpattern"] + entry["pathpattern"]); err != nil {
				return m.fail(item.Line, "%s: %v", m.name, err)
			}
			read.Entries = append(read.Entries, entry)
		}
		return m.add(restriction(func(r *Restrictions) { *field(r) = append(*field(r), read) }))
	}
}

// effort reads a level, of which the lowest in any file holds.
func effort(field func(*Restrictions) *api.Effort) func(claudeKey) error {
	return func(m claudeKey) error {
		level := api.Effort(strings.ToLower(m.value.Value))
		if effortRank(level) < 0 {
			return m.fail(m.line, "%s %v", m.name, notOneOf(level, m.value.Value))
		}
		return m.add(restriction(func(r *Restrictions) {
			if *field(r) == "" || effortRank(level) < effortRank(*field(r)) {
				*field(r) = level
			}
		}))
	}
}

func defaultMode(m claudeKey) error {
	mode, _ := api.PermissionMode(strings.TrimSpace(m.value.Value)).Canonical()
	if !slices.Contains(mode.Values(), string(mode)) {
		return m.add(skipped(fmt.Sprintf("luc has no mode %.40q, so %s was passed over", m.value.Value, m.name)))
	}
	if strings.EqualFold(m.value.Value, "auto") {
		m.value.Value = "default" // there it means that a classifier decides
	}
	return sets("permission.mode")(m)
}

// ignorePatterns is an older way to deny reading.
func ignorePatterns(m claudeKey) error {
	for _, item := range m.items() {
		item.Value = "Read(" + item.Value + ")"
	}
	return sets("permission.deny")(m)
}

func variables(m claudeKey) error {
	pairs, err := m.members(m.value)
	for _, pair := range pairs {
		name, value := pair[0].Value, pair[1]
		entry := claudeKey{m.parser, m.name + "." + name, pair[0].Line, value}
		if name == "" || strings.ContainsAny(name, "=\x00") || value.Kind != yaml.ScalarNode || value.Tag == "!!null" ||
			strings.Contains(value.Value, "\x00") {
			_ = entry.add(skipped(fmt.Sprintf("%.80q cannot be a variable, and was passed over", entry.name)))
		} else {
			_ = entry.add(Variable{name, value.Value})
		}
	}
	return err
}

func exactModels(m claudeKey) error {
	if !strings.EqualFold(m.value.Value, "exact") {
		return nil
	}
	return whenSet(func(r *Restrictions) *string { return &r.ExactModels })(m)
}

// closedPaths reads paths that the sandbox keeps commands from. luc has no way to
// ask about one or to mask its content, so those are closed too.
func closedPaths(m claudeKey) error {
	return m.add(restriction(func(r *Restrictions) {
		for _, item := range m.items() {
			entry := entryOf(item)
			if path := m.fromRoot(entry[""] + entry["path"]); entry["access"] == "write" {
				r.SandboxReadOnly = append(r.SandboxReadOnly, path)
			} else {
				r.SandboxHidden = append(r.SandboxHidden, path)
			}
		}
	}))
}

// allowedDomains passes over an entry that luc cannot read, since without it luc only asks more.
func allowedDomains(m claudeKey) error {
	for _, item := range m.items() {
		entry := claudeKey{m.parser, m.name, item.Line, item}
		if _, err := netpolicy.ParseHostPattern(item.Value); err != nil {
			_ = entry.add(skipped(fmt.Sprintf("an entry of %s was skipped: %v", m.name, err)))
		} else if err := sets("sandbox.allowed_hosts")(entry); err != nil {
			return err
		}
	}
	return nil
}

func deniedDomains(m claudeKey) error {
	var denials []netproxy.Denial
	for _, item := range m.items() {
		pattern, err := deniedPattern(strings.TrimSpace(item.Value))
		if err != nil {
			return m.fail(item.Line, "%s: %v", m.name, err)
		}
		denials = append(denials, netproxy.Denial{HostPattern: pattern, Source: m.source()})
	}
	return m.add(restriction(func(r *Restrictions) { r.DeniedHosts = append(r.DeniedHosts, denials...) }))
}

// deniedPattern also takes * and *:port, for every host.
func deniedPattern(text string) (pattern netpolicy.HostPattern, err error) {
	if text != "*" && !strings.HasPrefix(text, "*:") {
		return netpolicy.ParseHostPattern(text)
	}
	pattern.Below = true
	if port, found := strings.CutPrefix(text, "*:"); found {
		pattern.Port, err = netpolicy.ParsePort(port)
	}
	if err != nil {
		return pattern, fmt.Errorf("%.80q %w", text, err)
	}
	return pattern, nil
}

// localBinding opens the machine's loopback on macOS. On Linux, commands have one of their own.
func localBinding(m claudeKey) error {
	if runtime.GOOS != "darwin" || !strings.EqualFold(m.value.Value, "true") {
		return nil
	}
	m.value = &yaml.Node{Kind: yaml.ScalarNode, Value: "localhost", Line: m.line}
	return sets("sandbox.allowed_hosts")(m)
}

func closedVariables(m claudeKey) error {
	return m.add(restriction(func(r *Restrictions) {
		for _, item := range m.items() {
			entry := entryOf(item)
			r.SandboxVariables = append(r.SandboxVariables, entry[""]+entry["name"])
		}
	}))
}

func pluginsOnly(m claudeKey) error {
	field := func(r *Restrictions) *[]string { return &r.Assets.PluginsOnly }
	switch {
	case m.value.Kind == yaml.SequenceNode:
		return textList(field)(m)
	case isFalse(m.value):
		return nil
	}
	return m.add(restriction(func(r *Restrictions) { *field(r) = []string{"skills", "agents", "hooks", "mcp"} }))
}

func skillOverrides(m claudeKey) error {
	pairs, err := m.members(m.value)
	for _, pair := range pairs {
		name := pair[0].Value
		entry := claudeKey{m.parser, m.name + "." + name, pair[0].Line, pair[1]}
		switch strings.ToLower(pair[1].Value) {
		case "on":
		case "off":
			_ = entry.add(restriction(func(r *Restrictions) { r.Assets.RemovedSkills = append(r.Assets.RemovedSkills, name) }))
		case "user-invocable-only":
			_ = entry.add(restriction(func(r *Restrictions) { r.Assets.HiddenSkills = append(r.Assets.HiddenSkills, name) }))
		default:
			_ = entry.unused()
		}
	}
	return err
}
