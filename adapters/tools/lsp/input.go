package lsp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
)

func spec() api.ToolSpec {
	return api.ToolSpec{
		Name: "LSP",
		Description: "Asks a language server about code: where a symbol is defined or used, its type and documentation, the symbols of a file or the workspace, and a file's errors. " +
			"For definition, references and hover, give file_path, line and symbol. " +
			"For symbols, give file_path to outline a file, or query to search the workspace. For diagnostics, give file_path. " +
			"After a first call for a language, each edit's result lists the errors that it introduced.",
		InputSchema: []byte(`{"type":"object","properties":{` +
			`"operation":{"type":"string","description":"definition, references, hover, symbols or diagnostics"},` +
			`"file_path":{"type":"string"},` +
			`"line":{"type":"integer","description":"From 1"},` +
			`"symbol":{"type":"string","description":"A name as it is written on that line"},` +
			`"character":{"type":"integer","description":"The column, from 1; needed only without symbol, or if the name is on the line twice"},` +
			`"query":{"type":"string","description":"Part of a name. A file_path beside it selects the language"}` +
			`},"required":["operation"]}`),
	}
}

type input struct {
	Operation string `json:"operation"`
	FilePath  string `json:"file_path"`
	// OtherPath is Claude Code's spelling.
	OtherPath string `json:"filePath"`
	Line      int    `json:"line"`
	Character int    `json:"character"`
	Symbol    string `json:"symbol"`
	Query     string `json:"query"`

	// searches says that the operation is about the whole workspace.
	searches bool
}

// inputError is a fault of the call that only shows when it runs.
type inputError struct{ error }

// operation checks the input, mends its spelling, and returns what it asks for.
func (in *input) operation() (operation, error) {
	if in.FilePath != "" && in.OtherPath != "" && in.FilePath != in.OtherPath {
		return nil, errors.New("file_path and filePath differ; give only file_path")
	}
	in.FilePath, in.Symbol, in.Query = cmp.Or(in.FilePath, in.OtherPath), strings.TrimSpace(in.Symbol), strings.TrimSpace(in.Query)
	switch name := strings.ToLower(strings.ReplaceAll(in.Operation, "_", "")); name {
	case "definition", "gotodefinition":
		return listLocations("textDocument/definition"), in.needPosition()
	case "references", "findreferences":
		return listLocations("textDocument/references"), in.needPosition()
	case "hover":
		return hover, in.needPosition()
	case "diagnostics":
		return listDiagnostics, in.needFile()
	case "documentsymbol":
		return outline, in.needFile()
	case "symbols", "workspacesymbol":
		if in.Query = cmp.Or(in.Query, in.Symbol); in.Query != "" {
			in.searches = true
			return searchSymbols, nil
		}
		if name != "symbols" || in.FilePath == "" {
			return nil, errors.New("give a query to search the workspace, or the operation symbols and a file_path to outline a file")
		}
		return outline, nil
	}
	return nil, fmt.Errorf("there is no operation %.80q; use definition, references, hover, symbols or diagnostics", in.Operation)
}

func (in *input) needFile() error {
	if in.FilePath == "" {
		return fmt.Errorf("%s needs a file_path", in.Operation)
	}
	return nil
}

func (in *input) needPosition() error {
	switch {
	case in.FilePath == "" || in.Line < 1:
		return fmt.Errorf("%s needs a file_path and a line, counted from 1; to find a name without them, use symbols with a query", in.Operation)
	case in.Symbol == "" && in.Character < 1:
		return fmt.Errorf("%s needs the symbol's name, or its character, counted from 1", in.Operation)
	}
	return nil
}
