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
	path    string
	origin  Origin
	found   asset.Found
	entries int
	// repeats counts the assets that are alike.
	repeats map[string]int
}

func newParser(path string, o Origin) *parser {
	return &parser{path: path, origin: o, repeats: map[string]int{}}
}

func (p *parser) file(root *yaml.Node) {
	if root.Kind != yaml.MappingNode {
		p.fault(configfile.Errorf(p.path, root.Line, `the file must be an object with the key "hooks"`), guardIn(root), filter{})
	}
	for key, value := range members(root) {
		if strings.EqualFold(key.Value, "hooks") {
			p.events(value)
		} else if ev, known := eventNamed(key.Value); known {
			p.fault(configfile.Errorf(p.path, key.Line, `%s must stand under the key "hooks"`, ev.name), ev.point, filter{})
		}
	}
}

func (p *parser) events(hooks *yaml.Node) {
	if hooks = unaliased(hooks); hooks.Kind != yaml.MappingNode && !isBlank(hooks) {
		p.fault(configfile.Errorf(p.path, hooks.Line, "hooks must map each event to a list of matchers"), guardIn(hooks), filter{})
	}
	for key, groups := range members(hooks) {
		ev, known := eventNamed(key.Value)
		switch {
		case !known && groups.Kind == yaml.SequenceNode:
			p.fault(configfile.Errorf(p.path, key.Line, "%.80q is no event that luc knows, so its hooks never run; check the spelling", key.Value), "", filter{})
		case !known && groups.Kind == yaml.MappingNode:
			p.found.Unused = append(p.found.Unused, configfile.Unused(api.KindHook, p.path, key.Line, "hooks", key.Value))
		case !known || isBlank(groups): // such as a comment
		case groups.Kind != yaml.SequenceNode:
			p.fault(configfile.Errorf(p.path, key.Line, `%s must be a list, such as [{"matcher": "Bash", "hooks": [...]}]`, ev.name), ev.point, filter{})
		default:
			for _, group := range groups.Content {
				if !p.admit(ev, group) {
					break
				}
				p.group(ev, group)
			}
		}
	}
}

// admit counts an entry. The first that is too many is a fault.
func (p *parser) admit(ev event, node *yaml.Node) bool {
	if p.entries++; p.entries <= maxEntries {
		return true
	}
	if key := "excess " + ev.name; p.repeats[key] == 0 {
		p.repeats[key]++
		p.fault(configfile.Errorf(p.path, node.Line, "the file is over the limit of %d matchers and handlers; remove some", maxEntries), ev.point, filter{})
	}
	return false
}

func (p *parser) group(ev event, node *yaml.Node) {
	var group struct {
		Matcher   string `yaml:"matcher"`
		OnFailure string `yaml:"onFailure"`
	}
	if err := configfile.Decode(p.path, unaliased(node), &group); err != nil {
		p.fault(err, ev.point, filter{})
		return
	}
	used := []string{"hooks", "onFailure", "description"}
	if ev.subject != "" || group.Matcher == "" || group.Matcher == "*" {
		used = append(used, "matcher")
	} else {
		group.Matcher = ""
	}
	if ev.point != "" || ev.observed { // else each of its hooks is named whole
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
		if !p.admit(ev, node) {
			break
		}
		h := &handler{event: ev, filter: f, origin: p.origin, path: p.path, line: node.Line}
		h.OnFailure = group.OnFailure // unless the handler has its own
		if err := h.decode(unaliased(node)); err != nil {
			p.fault(err, ev.point, h.filter)
			continue
		}
		if why := h.neverFires(); why != "" {
			p.found.Unused = append(p.found.Unused, api.Diagnostic{Kind: api.KindHook, Source: p.path, Line: h.line, Message: "the " + ev.name + " hook never fires: " + why})
		} else {
			p.noteUnused(node, "the "+ev.name+" hook", h.usedKeys())
		}
		h.id = p.add(ev.name, h.identity(), api.Asset{Description: h.description(), Runs: h.runs()}, h.extension())
	}
}

func (p *parser) noteUnused(node *yaml.Node, owner string, used []string) {
	p.found.Unused = append(p.found.Unused, configfile.UnusedKeys(api.KindHook, p.path, unaliased(node), owner, used...)...)
}

// add gives an asset a name that no other file's has, and that does not change
// when its neighbours do. It returns the part that tells it from all others.
func (p *parser) add(label, identity string, a api.Asset, extension hook.Extension) (id string) {
	identity = strings.Join([]string{p.origin.Plugin, p.path, label, identity}, "\x00")
	digest := tool.Digest(fmt.Append(nil, identity, "\x00", p.repeats[identity]))
	p.repeats[identity]++
	id = digest[:16]
	a.Kind, a.Source, a.Name = api.KindHook, p.path, label+"-"+id
	if p.origin.Plugin != "" {
		a.Name = p.origin.Plugin + ":" + a.Name
	}
	p.found.Assets = append(p.found.Assets, asset.Asset{Asset: a, Content: asset.Content{Extension: extension}, Digest: digest})
	return id
}

func unaliased(node *yaml.Node) *yaml.Node {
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
		if node = unaliased(node); node.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if !yield(pair[0], unaliased(pair[1])) {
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
