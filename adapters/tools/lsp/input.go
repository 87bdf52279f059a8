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
		Description: "Asks a language server about code: where a symbol is defined or used, its type and documentation, " +
			"the symbols of a file or the workspace, and a file's errors. " +
			"For definition, references and hover, give file_path, line and symbol. " +
			"For symbols, give file_path to outline a file, or query to search the workspace. For diagnostics, give file_path. " +
			"After a first call for a language, each edit's result lists the errors that it introduced.",
	}
}

type input struct {
	Operation string `json:"operation" jsonschema:"definition, references, hover, symbols or diagnostics"`
	FilePath  string `json:"file_path,omitempty"`
	Line      int    `json:"line,omitempty" jsonschema:"From 1"`
	Symbol    string `json:"symbol,omitempty" jsonschema:"A name as it is written on that line"`
	Character int    `json:"character,omitempty" jsonschema:"The column, from 1; needed only without symbol, or if the name is on the line twice"`
	Query     string `json:"query,omitempty" jsonschema:"Part of a name. A file_path beside it selects the language"`
	// OtherPath is Claude Code's spelling of FilePath.
	OtherPath string `json:"filePath,omitempty" unlisted:"true"`

	// searches says that the operation is about the whole workspace.
	searches bool
}

// inputError is a mistake in a call's input that shows only when the call runs.
type inputError struct{ error }

// parse checks the input, normalizes its fields, and returns the operation that it asks for.
func (in *input) parse() (operation, error) {
	if in.FilePath != "" && in.OtherPath != "" && in.FilePath != in.OtherPath {
		return nil, errors.New("file_path and filePath differ; give only file_path")
	}
	in.FilePath = cmp.Or(in.FilePath, in.OtherPath)
	in.Symbol = strings.TrimSpace(in.Symbol)
	in.Query = strings.TrimSpace(in.Query)
	name := strings.ToLower(strings.ReplaceAll(in.Operation, "_", ""))
	switch name {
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
		in.Query = cmp.Or(in.Query, in.Symbol)
		if in.Query != "" {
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
		return fmt.Errorf("%s needs a file_path and a line, counted from 1; "+
			"to find a name without them, use symbols with a query", in.Operation)
	case in.Symbol == "" && in.Character < 1:
		return fmt.Errorf("%s needs the symbol's name, or its character, counted from 1", in.Operation)
	}
	return nil
}
