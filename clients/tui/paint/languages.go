package paint

import (
	"embed"
	"encoding/xml"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
)

// lexerFiles holds copies of Chroma's definitions. Its own lexers package would add
// 43 ms to every start of luc.
//
//go:embed lexers/*.xml
var lexerFiles embed.FS

// A language says how to find and run a lexer.
type language struct {
	name string
	// aliases lists the language's other names and its file extensions.
	aliases string
	// closers ends every construct that a single rule matches across lines.
	closers string
	// embeds lists the languages to whose lexers this one hands text.
	embeds string
}

func languages() []language {
	return []language{
		{"bash", "sh shell zsh ksh bashrc zshrc env", `"'`, ""},
		{"c", "h", "*/", ""},
		{"c++", "cpp cc cxx hpp hh hxx", "*/", ""},
		{"css", "", "*/", ""},
		{"diff", "patch udiff", "", ""},
		{"docker", "dockerfile containerfile", "", "bash json"},
		{"go", "golang", "*/`", ""},
		{"html", "htm xhtml xml svg vue", `</script></style>"`, "css javascript"},
		{"java", "", "*/", ""},
		{"javascript", "js mjs cjs jsx", "*/", ""},
		{"json", "jsonc jsonl json5", "", ""},
		{"lua", "", "]]]=]]==]", ""},
		{"python", "py pyi python3", "", ""},
		{"ruby", "rb gemfile rakefile gemspec", "#\n=end", ""},
		{"rust", "rs", `"###`, ""},
		{"sql", "", "", ""},
		{"toml", "", `"'`, ""},
		{"typescript", "ts tsx mts cts", "*/", ""},
		{"yaml", "yml", "", ""},
	}
}

// findLanguage returns the language that a hint names. A hint is a file name,
// or a fence's words such as "go title=x" and "rust,ignore".
func findLanguage(hint string) (language, bool) {
	hint = strings.ToLower(hint)
	word := hint[:strings.IndexAny(hint+" ", " \t,:{")]
	names := []string{word, strings.TrimPrefix(path.Ext(word), "."), strings.TrimPrefix(path.Ext(hint), "."), path.Base(hint)}
	if strings.HasPrefix(path.Base(hint), "dockerfile.") {
		names = append(names, "docker")
	}
	for _, name := range names {
		for _, l := range languages() {
			if name == l.name || slices.Contains(strings.Fields(l.aliases), name) {
				return l, true
			}
		}
	}
	return language{}, false
}

const (
	rootState = "root"
	// captureState is a state that luc adds to each lexer; see tokenise.
	captureState = "capture"
)

// A lexer is Chroma's lexer for a language, made able to go on where an earlier line ended.
type lexer struct {
	language
	chroma *chroma.RegexLexer

	// mu guards captured, which the rule of captureState sets.
	mu       sync.Mutex
	captured *chroma.LexerState
}

// tokenise lexes text, starting from a stack of states. The LexerState that it returns
// follows the iterator, and so tells the position and the stack after each token.
//
// Chroma shows that value only to a rule that runs. So the lexer starts in a state whose
// only rule matches the empty text and captures the value.
func (x *lexer) tokenise(text string, states []string) (chroma.Iterator, *chroma.LexerState, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	options := &chroma.TokeniseOptions{State: captureState, Nested: true}
	next, err := x.chroma.Tokenise(options, text)
	if err != nil {
		return nil, nil, err
	}
	next()                    // This runs the capturing rule.
	options.State = rootState // Chroma goes back to this state after a line that it cannot read.
	x.captured.Stack = slices.Clone(states)
	return next, x.captured, nil
}

// A lexerCache loads each lexer on first use.
type lexerCache struct {
	// maxBudget is the time that a burst of slow lines may take.
	maxBudget time.Duration
	// loaded maps a language's name to its *lexer.
	loaded sync.Map
}

func (c *lexerCache) get(lang language) (*lexer, error) {
	if known, ok := c.loaded.Load(lang.name); ok {
		return known.(*lexer), nil
	}
	loaded, err := loadLexer(lang)
	if err != nil {
		return nil, err
	}
	embedded := chroma.NewLexerRegistry()
	embedded.Register(loaded.chroma)
	for name := range strings.FieldsSeq(lang.embeds) {
		inner, err := loadLexer(language{name: name}) // Register changes a lexer, so this one is not shared.
		if err != nil {
			return nil, err
		}
		embedded.Register(inner.chroma)
	}
	c.loaded.Store(lang.name, loaded)
	return loaded, nil
}

func loadLexer(lang language) (*lexer, error) {
	definition, err := readDefinition(lang.name)
	if err != nil {
		return nil, err
	}
	x := &lexer{language: lang}
	capture := chroma.MutatorFunc(func(state *chroma.LexerState) error {
		x.captured = state
		return nil
	})
	definition.Rules[captureState] = []chroma.Rule{{Pattern: "", Type: chroma.Text, Mutator: capture}}
	x.chroma, err = chroma.NewLexer(&definition.Config, func() chroma.Rules { return definition.Rules })
	if err != nil {
		return nil, err
	}
	_, err = x.chroma.Rules() // This compiles the rules now, so that the first line's budget does not pay for it.
	return x, err
}

// A lexerDefinition is what one of Chroma's XML files holds.
type lexerDefinition struct {
	Config chroma.Config `xml:"config"`
	Rules  chroma.Rules  `xml:"rules"`
}

func readDefinition(name string) (*lexerDefinition, error) {
	if name == "go" {
		return &lexerDefinition{Rules: goRules()}, nil
	}
	data, err := lexerFiles.ReadFile("lexers/" + name + ".xml")
	if err != nil {
		return nil, err
	}
	var definition lexerDefinition
	if err := xml.Unmarshal(data, &definition); err != nil {
		return nil, err
	}
	for _, rules := range definition.Rules {
		for i := range rules { // In regexp2 v2.2.1, this class wrongly matches digits.
			rules[i].Pattern = strings.ReplaceAll(rules[i].Pattern, `[^\W\d]`, `[\p{L}_]`)
		}
	}
	return &definition, nil
}

// goRules is written here because Chroma has no XML file for Go.
func goRules() chroma.Rules {
	words := func(list string) string { return chroma.Words(``, `\b`, strings.Fields(list)...) }
	return chroma.Rules{rootState: {
		{Pattern: `\s+`, Type: chroma.Text},
		{Pattern: `//.*|/\*[\s\S]*?\*/`, Type: chroma.Comment},
		{Pattern: `"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])+'|` + "`[^`]*`", Type: chroma.String},
		{Pattern: `\.?\d(?:[eEpP][+-]\d|[\w.])*`, Type: chroma.Number},
		{Pattern: words(`break case chan const continue default defer else fallthrough for func go goto if
			import interface map package range return select struct switch type var`), Type: chroma.Keyword},
		{Pattern: words(`true false iota nil`), Type: chroma.KeywordConstant},
		{Pattern: words(`any bool byte comparable complex64 complex128 error float32 float64 int int8 int16
			int32 int64 rune string uint uint8 uint16 uint32 uint64 uintptr`), Type: chroma.KeywordType},
		{Pattern: words(`append cap clear close complex copy delete imag len make max min new panic print
			println real recover`) + `(?=\()`, Type: chroma.NameBuiltin},
		{Pattern: `\.?[\p{L}_]\w*|.`, Type: chroma.Text},
	}}
}
