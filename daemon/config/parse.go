package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
)

const maxFileBytes, maxName = 4 << 20, 300

// assignment is one setting as a file gives it.
type assignment struct {
	key   key
	value any
	line  int
}

// readFile returns nothing if there is no such file.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, api.Errorf(api.CodeBadConfig, "%v", err)
	case !info.Mode().IsRegular():
		return nil, api.Errorf(api.CodeBadConfig, "%s is not a regular file; remove it", path)
	case info.Size() > maxFileBytes:
		return nil, api.Errorf(api.CodeBadConfig, "%s is over the limit of 4 MiB for a settings file; shorten it", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, api.Errorf(api.CodeBadConfig, "%v", err)
	}
	return text, nil
}

// parser reads a YAML or JSON file by itself, since viper's errors have no lines.
type parser struct {
	layer
	found []assignment
	// likeClaude says that the file is like one of Claude Code, so that an unknown key is no error.
	likeClaude bool
}

func parseFile(file layer) ([]assignment, error) {
	p := &parser{layer: file}
	path := file.path
	// Bytes that are not text become U+FFFD, which is harmless in a comment.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file.text)
	if err := configfile.CheckSize(path, text); err != nil {
		return nil, api.Errorf(api.CodeBadConfig, "%v", err)
	}
	if strings.HasSuffix(path, ".json") {
		err := p.json(text)
		return p.found, err
	}
	for documents := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return p.found, nil
		case err != nil:
			return nil, p.syntaxError(err, text)
		}
		if filepath.Base(path) == stateFile {
			err := p.state(document.Content[0])
			return p.found, err
		}
		if err := p.section(document.Content[0], ""); err != nil {
			return nil, err
		}
	}
}

func (p *parser) fail(line int, format string, args ...any) error {
	return api.Errorf(api.CodeBadConfig, "%s:%d: %s", p.path, line, fmt.Sprintf(format, args...))
}

func (p *parser) syntaxError(err error, text []byte) error {
	line, cause := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, scanErr := fmt.Sscanf(cause, "line %d:", &line); scanErr == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	if bytes.Contains(text, []byte("\n\t")) || bytes.Contains(text, []byte("\u00a0")) {
		cause += "; the file has tabs or no-break spaces, where YAML may need plain spaces"
	}
	return p.fail(line, "this is not valid YAML at or after this line: %s", cause)
}

func (p *parser) section(node *yaml.Node, section string) error {
	node = followAlias(node)
	if node.Tag == "!!null" {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return p.fail(node.Line, "expected `name: value` lines here, with names from: %s", strings.Join(children(section), ", "))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		name := strings.TrimPrefix(section+"."+strings.ToLower(strings.TrimSpace(pair[0].Value)), ".")
		value := followAlias(pair[1])
		// In a table any name could be a further part of an entry's own, but not with a plain value.
		misspelt := value.Kind == yaml.ScalarNode && value.Tag != "!!null" && strings.Count(name, ".") > 1
		var err error
		switch k, isKey := lookup(name); {
		case isKey:
			err = p.assign(k, pair[0].Line, value)
		case name != section && len(name) < maxName && children(name) != nil && !misspelt:
			err = p.section(value, name)
		case p.likeClaude || strings.HasSuffix(p.path, ".json") && isClaudeKey(name):
			err = p.claudeMember(claudeKey{p, strings.TrimPrefix(section+"."+pair[0].Value, "."), pair[0].Line, value})
		default:
			err = p.fail(pair[0].Line, "there is no setting %.60q; the names here are: %s", name, nearest(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) assign(k key, line int, node *yaml.Node) error {
	if k.item != nil {
		return p.assignItems(k, node)
	}
	if i := slices.IndexFunc(p.found, func(a assignment) bool { return a.key.name == k.name }); i >= 0 {
		return p.fail(line, "%s is already set on line %d; remove one of the two", k.name, p.found[i].line)
	}
	if node.Tag == "!!null" {
		return nil
	}
	items := []*yaml.Node{node}
	isList := node.Kind == yaml.SequenceNode && k.Type.Kind() == reflect.Slice
	if isList {
		items = node.Content
	}
	texts := []string{}
	for _, item := range items {
		item = followAlias(item)
		if item.Kind != yaml.ScalarNode {
			return p.fail(item.Line, "%s must be a plain value here, not a list or a mapping", k.name)
		}
		if strings.Contains(item.Value, "\ufffd") {
			return p.fail(item.Line, "%s has a character that cannot be read; save the file as UTF-8", k.name)
		}
		texts = append(texts, item.Value)
	}
	value, err := k.parseAll(texts, isList)
	if err != nil {
		return p.fail(line, "%s %v", k.name, err)
	}
	p.found = append(p.found, assignment{k, value, line})
	return nil
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// json reads a JSON file by its own rules, which are not a subset of YAML's.
func (p *parser) json(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return p.fail(1+bytes.Count(text[:max(0, syntax.Offset-1)], []byte("\n")), "this is not valid JSON: %v", syntax)
	}
	p.likeClaude = gjson.GetBytes(text, claudeSection).IsObject()
	if p.ofClaude || p.named && p.likeClaude {
		return p.claude(configfile.JSONTree(text), "")
	}
	return p.section(configfile.JSONTree(text), "")
}
