package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui"
)

func memoryCommand() *cobra.Command {
	return group("memory", "Manage the model's notes about this project",
		memoryListCommand(),
		onDaemonMachine(memoryFileCommand("show [NAME]", "Print an entry, or the index", printFile)),
		onlyLocal(memoryFileCommand("edit [NAME]", "Open an entry, or the index, in $VISUAL or $EDITOR", editFile)),
		memoryRemoveCommand(),
	)
}

func memoryListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the entries", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			memory, err := sdk.Call(ctx, c, api.MemoryList, api.MemoryParams{})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(memory)
			}
			fmt.Fprintln(stdout, render.Safe(memory.Dir))
			return printList(memory.Entries, false, "NAME\tDESCRIPTION", func(entry api.MemoryEntry) []string {
				if entry.Hidden {
					entry.Name += " (hidden)"
				}
				return []string{entry.Name, entry.Description}
			})
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func memoryRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME", Short: "Delete an entry, and its lines in the index", Args: argsBetween(1, 1),
		Aliases: []string{"delete"},
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			if _, err := sdk.Call(ctx, c, api.MemoryDelete, api.MemoryRef{Name: args[0]}); err != nil {
				return err
			}
			return printLine("deleted " + args[0])
		}),
	}
}

// memoryFileCommand returns a command that acts on the file of an entry, or else on the index.
func memoryFileCommand(use, short string, act func(path string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			name := strings.TrimSuffix(cmp.Or(optionalArg(args, 0), "MEMORY"), ".md") + ".md"
			if name != filepath.Base(name) {
				return api.Errorf(api.CodeInvalidParams, "give a name that `luc memory list` shows, not a path")
			}
			memory, err := sdk.Call(ctx, c, api.MemoryList, api.MemoryParams{})
			if err != nil {
				return err
			}
			err = act(filepath.Join(memory.Dir, name))
			if errors.Is(err, fs.ErrNotExist) {
				return api.Errorf(api.CodeNotFound, "this project's memory has no %s; `luc memory edit` makes one", name)
			}
			return err
		}),
	}
}

func printFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return printLine(strings.TrimSpace(string(text)))
}

func editFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	editor := tui.EditorCommand(path)
	editor.Stdin = os.Stdin
	editor.Stdout = os.Stdout
	editor.Stderr = os.Stderr
	if err := editor.Run(); err != nil {
		return fmt.Errorf("the editor failed (%s); set EDITOR, or open %s yourself", err.Error(), path)
	}
	return nil
}
