package skill

import (
	"context"
	"embed"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/document/frontmatter"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

//go:embed bundled/*.md
var bundled embed.FS

// Bundled returns the skills that luc comes with. Their text is not expanded, so
// it grants and runs nothing, and can show placeholders as examples.
func Bundled() asset.Found {
	var found asset.Found
	entries, _ := bundled.ReadDir("bundled") // Embedded files can always be read.
	for _, entry := range entries {
		content, _ := bundled.ReadFile("bundled/" + entry.Name())
		found.Assets = append(found.Assets, bundledSkill(configfile.Stem(entry.Name()), content))
	}
	return found
}

func bundledSkill(name string, content []byte) asset.Asset {
	fields, body := frontmatter.Parse(content)
	skill := asset.Skill{
		ArgumentHint: fields.String("argument-hint"),
		ForUser:      true,
		ForModel:     !fields.Bool("disable-model-invocation"),
		Expand: func(_ context.Context, _ hook.Session, typed string) (hook.Expansion, error) {
			text := wrapSkill(name, "", strings.TrimSpace(body))
			return hook.Expansion{Prompt: withArguments(text, strings.TrimSpace(typed))}, nil
		},
	}
	return asset.Asset{
		Asset:   api.Asset{Kind: api.KindSkill, Name: name, Description: fields.String("description"), Source: string(api.BuiltIn)},
		Content: asset.Content{Skill: &skill},
		Digest:  tool.Digest(content),
	}
}
