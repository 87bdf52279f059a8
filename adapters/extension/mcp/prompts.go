package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

func (s *server) command(p offeredPrompt) hook.Command {
	about := api.Command{Name: p.command, Description: cmp.Or(p.Description, p.Title), ArgumentHint: p.hint(), Source: s.title()}
	return hook.Command{Command: about, Run: func(ctx context.Context, session hook.Session, text string) (hook.Expansion, error) {
		arguments, err := p.arguments(text)
		if err != nil {
			return hook.Expansion{}, err
		}
		reply, err := request(ctx, s, session, func(ctx context.Context, c *sdk.ClientSession) (*sdk.GetPromptResult, error) {
			return c.GetPrompt(ctx, &sdk.GetPromptParams{Name: p.Name, Arguments: arguments})
		})
		if err != nil {
			return hook.Expansion{}, err
		}
		r, role := rendering{textOnly: true}, sdk.Role("user")
		for _, message := range reply.Messages {
			if message == nil {
				continue
			}
			if message.Role != role {
				role, r.parts = message.Role, append(r.parts, fmt.Sprintf("[%s]", message.Role))
			}
			r.block(message.Content)
		}
		if len(p.Arguments) == 0 { // what the user added is still theirs to say
			r.parts = append(r.parts, text)
		}
		prompt := strings.TrimSpace(r.result().Text)
		if prompt == "" {
			return hook.Expansion{}, fmt.Errorf("%s sent an empty prompt", s.title())
		}
		return hook.Expansion{Prompt: prompt}, nil
	}}
}

func (p offeredPrompt) hint() string {
	words := make([]string, len(p.Arguments))
	for i, a := range p.Arguments {
		if words[i] = "[" + a.Name + "]"; a.Required {
			words[i] = "<" + a.Name + ">"
		}
	}
	return strings.Join(words, " ")
}

// arguments gives each a word or a quotation, in order, and the last all the rest.
func (p offeredPrompt) arguments(text string) (map[string]string, error) {
	values := map[string]string{}
	for i, a := range p.Arguments {
		text = strings.TrimSpace(text)
		word, rest := firstWord(text)
		if i == len(p.Arguments)-1 && rest != "" {
			word = text
		}
		if text = rest; word != "" {
			values[a.Name] = word
		} else if a.Required {
			return nil, api.Errorf(api.CodeInvalidParams, "%s is missing; usage: /%s %s", a.Name, p.command, p.hint())
		}
	}
	return values, nil
}

func firstWord(text string) (word, rest string) {
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		if word, rest, closed := strings.Cut(text[1:], text[:1]); closed {
			return word, rest
		}
	}
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}
