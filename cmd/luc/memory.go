package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

func memoryCommand() *cobra.Command {
	var asJSON bool
	return group("memory", "List, edit and delete what the model has noted about this project",
		jsonFlag(&cobra.Command{
			Use: "list", Short: "List the entries", Args: argsBetween(0, 0),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
				m, err := sdk.Call(ctx, c, api.MemoryList, api.MemoryParams{})
				if err != nil || asJSON {
					return printResult(m, "", true, err)
				}
				fmt.Fprintln(stdout, render.Safe(m.Dir))
				return printRows(m.Entries, false, nil, "NAME\tDESCRIPTION", func(e api.MemoryEntry) []string {
					if e.Hidden {
						e.Name += " (hidden)"
					}
					return []string{e.Name, e.Description}
				})
			}),
		}, &asJSON),
		orThere(memoryFileCommand("show [NAME]", "Print an entry, or the index", func(path string) error {
			text, err := os.ReadFile(path)
			return printResult(nil, strings.TrimSpace(string(text)), false, err)
		})),
		onlyLocal(memoryFileCommand("edit [NAME]", "Open an entry, or the index, in $VISUAL or $EDITOR", openEditor)),
		&cobra.Command{
			Use: "rm NAME", Aliases: []string{"delete"}, Short: "Delete an entry, and its lines in the index", Args: argsBetween(1, 1),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				_, err := sdk.Call(ctx, c, api.MemoryDelete, api.MemoryRef{Name: args[0]})
				return printResult(nil, "deleted "+args[0], false, err)
			}),
		})
}

func memoryFileCommand(use, short string, act func(path string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: argsBetween(0, 1), RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
		name := strings.TrimSuffix(cmp.Or(strings.Join(args, ""), "MEMORY"), ".md") + ".md"
		if name != filepath.Base(name) {
			return api.Errorf(api.CodeInvalidParams, "give a name that `luc memory list` shows, not a path")
		}
		m, err := sdk.Call(ctx, c, api.MemoryList, api.MemoryParams{})
		if err == nil {
			err = act(filepath.Join(m.Dir, name))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return api.Errorf(api.CodeNotFound, "this project's memory has no %s; `luc memory edit` makes one", name)
		}
		return err
	})}
}

// openEditor runs the editor through a shell, since the variable may hold arguments.
func openEditor(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	editor := exec.Command("/bin/sh", "-c", cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")+` "$1"`, "sh", path)
	editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := editor.Run(); err != nil {
		return fmt.Errorf("the editor failed (%s); set EDITOR, or open %s yourself", err.Error(), path)
	}
	return nil
}
