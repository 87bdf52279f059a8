package hooks

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// maxEntries bounds the matchers and handlers of a file, which aliases could multiply.
const maxEntries = 1000

// parser collects the assets of one file.
type parser struct {
	path   string
	origin Origin
	found  asset.Found
	// entries counts the matchers and handlers so far.
	entries int
	// overLimit holds the events for which maxEntries has been reported.
	overLimit map[string]bool
	// repeats counts the assets so far by identity, to tell equal hooks apart.
	repeats map[string]int
}

func newParser(path string, o Origin) *parser {
	return &parser{path: path, origin: o, overLimit: map[string]bool{}, repeats: map[string]int{}}
}

func (p *parser) parseFile(root *yaml.Node) {
	if root.Kind != yaml.MappingNode {
		p.fault(configfile.Errorf(p.path, root.Line, `the file must be an object with the key "hooks"`), guardPointInNode(root), filter{})
	}
	for key, value := range members(root) {
		if strings.EqualFold(key.Value, "hooks") {
			p.parseEvents(value)
		} else if ev, known := findEvent(key.Value); known {
			p.fault(configfile.Errorf(p.path, key.Line, `%s must stand under the key "hooks"`, ev.name), ev.point, filter{})
		}
	}
}

// parseEvents reads the mapping from events to lists of matchers.
func (p *parser) parseEvents(hooks *yaml.Node) {
	hooks = resolveAlias(hooks)
	if hooks.Kind != yaml.MappingNode && !isBlank(hooks) {
		err := configfile.Errorf(p.path, hooks.Line, "hooks must map each event to a list of matchers")
		p.fault(err, guardPointInNode(hooks), filter{})
	}
	for key, groups := range members(hooks) {
		ev, known := findEvent(key.Value)
		switch {
		case !known && groups.Kind == yaml.SequenceNode:
			err := configfile.Errorf(p.path, key.Line, "%.80q is no event that luc knows, so its hooks never run; check the spelling", key.Value)
			p.fault(err, "", filter{})
		case !known && groups.Kind == yaml.MappingNode:
			p.found.Unused = append(p.found.Unused, configfile.Unused(api.KindHook, p.path, key.Line, "hooks", key.Value))
		case !known || isBlank(groups):
			// People use keys like this as comments.
		case groups.Kind != yaml.SequenceNode:
			err := configfile.Errorf(p.path, key.Line, `%s must be a list, such as [{"matcher": "Bash", "hooks": [...]}]`, ev.name)
			p.fault(err, ev.point, filter{})
		default:
			for _, group := range groups.Content {
				if !p.countEntry(ev, group) {
					break
				}
				p.parseGroup(ev, group)
			}
		}
	}
}

// countEntry counts a matcher or handler, and reports whether the file is still within maxEntries.
// Each event that loses entries gets one fault.
func (p *parser) countEntry(ev event, node *yaml.Node) bool {
	p.entries++
	if p.entries <= maxEntries {
		return true
	}
	if !p.overLimit[ev.name] {
		p.overLimit[ev.name] = true
		err := configfile.Errorf(p.path, node.Line, "the file is over the limit of %d matchers and handlers; remove some", maxEntries)
		p.fault(err, ev.point, filter{})
	}
	return false
}

// parseGroup reads one matcher with its handlers.
func (p *parser) parseGroup(ev event, node *yaml.Node) {
	var group struct {
		Matcher   string `yaml:"matcher"`
		OnFailure string `yaml:"onFailure"`
	}
	if err := configfile.Decode(p.path, resolveAlias(node), &group); err != nil {
		p.fault(err, ev.point, filter{})
		return
	}
	used := []string{"hooks", "onFailure", "description"}
	if ev.subject != "" || group.Matcher == "" || group.Matcher == "*" {
		used = append(used, "matcher")
	} else {
		group.Matcher = ""
	}
	if ev.isSupported() { // Otherwise each of the handlers is reported as a whole.
		p.noteUnused(node, "an entry of "+ev.name, used)
	}
	f, err := newFilter(group.Matcher)
	if err != nil {
		p.fault(configfile.Errorf(p.path, configfile.Line(node, "matcher"), "%v", err), ev.point, filter{})
		return
	}
	lists := values(node, "hooks")
	if len(lists) != 1 || lists[0].Kind != yaml.SequenceNode {
		p.fault(configfile.Errorf(p.path, node.Line, `an entry of %s needs "hooks": one list of handlers`, ev.name), ev.point, f)
		return
	}
	for _, node := range lists[0].Content {
		if !p.countEntry(ev, node) {
			break
		}
		h := &handler{event: ev, filter: f, origin: p.origin, path: p.path, line: node.Line}
		h.OnFailure = group.OnFailure // The handler's own value replaces this one.
		p.parseHandler(h, node)
	}
}

// parseHandler completes a handler from its node, and adds its asset.
func (p *parser) parseHandler(h *handler, node *yaml.Node) {
	if err := h.decode(resolveAlias(node)); err != nil {
		p.fault(err, h.event.point, h.filter)
		return
	}
	owner := "the " + h.event.name + " hook"
	if why := h.whyNeverFires(); why != "" {
		unused := api.Diagnostic{Kind: api.KindHook, Source: p.path, Line: h.line, Message: owner + " never fires: " + why}
		p.found.Unused = append(p.found.Unused, unused)
	} else {
		p.noteUnused(node, owner, h.usedKeys())
	}
	h.id = p.add(h.event.name, h.identity(), api.Asset{Description: h.description(), Runs: h.runs()}, h.extension())
}

func (p *parser) noteUnused(node *yaml.Node, owner string, used []string) {
	p.found.Unused = append(p.found.Unused, configfile.UnusedKeys(api.KindHook, p.path, resolveAlias(node), owner, used...)...)
}

// add adds an asset under a name that is unique across files, and that does not change when other
// hooks in the file do. It returns the unique part of the name. Stored trust depends on these names.
func (p *parser) add(label, identity string, a api.Asset, extension hook.Extension) (id string) {
	identity = strings.Join([]string{p.origin.Plugin, p.path, label, identity}, "\x00")
	digest := tool.Digest(fmt.Append(nil, identity, "\x00", p.repeats[identity]))
	p.repeats[identity]++
	id = digest[:16]
	a.Kind = api.KindHook
	a.Source = p.path
	a.Name = label + "-" + id
	if p.origin.Plugin != "" {
		a.Name = p.origin.Plugin + ":" + a.Name
	}
	p.found.Assets = append(p.found.Assets, asset.Asset{Asset: a, Content: asset.Content{Extension: extension}, Digest: digest})
	return id
}

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func isBlank(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && (node.Value == "" || node.Tag == "!!null")
}

// members yields the keys and values of a mapping, and nothing of any other node.
func members(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		node = resolveAlias(node)
		if node.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if !yield(pair[0], resolveAlias(pair[1])) {
				return
			}
		}
	}
}

// values returns what a mapping has under a key in any letter case.
func values(node *yaml.Node, name string) (found []*yaml.Node) {
	for key, value := range members(node) {
		if strings.EqualFold(key.Value, name) {
			found = append(found, value)
		}
	}
	return found
}

// flag is true or false, quoted or not.
type flag bool

func (f *flag) UnmarshalYAML(node *yaml.Node) error {
	plain := yaml.Node{Kind: node.Kind, Line: node.Line, Value: strings.ToLower(node.Value)}
	return plain.Decode((*bool)(f))
}
