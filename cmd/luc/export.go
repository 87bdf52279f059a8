package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

func exportCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use: "export ID", Short: "Write a session to stdout", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			switch format {
			case "jsonl":
				return exportLines(ctx, c, args[0])
			case "markdown", "md":
				s, err := sdk.Call(ctx, c, api.SessionGet, ref(args[0]))
				if err != nil {
					return err
				}
				out := bufio.NewWriter(stdout)
				return errors.Join(render.Markdown(out, s, c.History(ctx, s.ID)), out.Flush())
			}
			return api.Errorf(api.CodeInvalidParams, "--format is %q; use jsonl or markdown", format)
		}),
	}
	cmd.Flags().StringVar(&format, "format", "jsonl", "jsonl, which luc sessions import reads, or markdown")
	completeValues(cmd, "format", "jsonl", "markdown")
	return cmd
}

func exportLines(ctx context.Context, c *sdk.Client, session string) error {
	file, err := sdk.Call(ctx, c, api.SessionExport, ref(session))
	if err != nil {
		return err
	}
	f, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	_ = os.Remove(file.Path) // or else gc will
	_, err = io.Copy(stdout, f)
	return err
}

func importCommand() *cobra.Command {
	var asJSON bool
	here := withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
		path, cleanUp, err := fileForDaemon(args[0])
		if err != nil {
			return api.Errorf(api.CodeInvalidParams, "%v", err)
		}
		defer cleanUp()
		s, err := sdk.Call(ctx, c, api.SessionImport, api.ImportParams{FileRef: api.FileRef{Path: path}})
		return printResult(s, s.ID, asJSON, err)
	})
	return jsonFlag(&cobra.Command{
		Use: "import FILE", Short: "Make a session in this directory from an export (- is stdin), and print its id", Args: argsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if remoteHost() == "" {
				return here(cmd, args)
			}
			in := os.Stdin
			if args[0] != "-" {
				if in, err = os.Open(args[0]); err != nil {
					return api.Errorf(api.CodeInvalidParams, "%v", err)
				}
				defer in.Close()
			}
			return runThere(cmd, []string{"-"}, in)
		},
	}, &asJSON)
}

// fileForDaemon returns a path that another process can read. What only this
// one can, such as a pipe, is copied.
func fileForDaemon(name string) (path string, cleanUp func(), err error) {
	in := os.Stdin
	if name != "-" {
		if in, err = os.Open(name); err != nil {
			return "", nil, err
		}
		defer in.Close()
		if info, err := in.Stat(); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(name, "/dev/") {
			path, err = filepath.Abs(name)
			return path, func() {}, err
		}
	}
	copied, err := os.CreateTemp("", "luc-import-")
	if err != nil {
		return "", nil, err
	}
	cleanUp = func() { _ = os.Remove(copied.Name()) }
	_, err = io.Copy(copied, in)
	if err = errors.Join(err, copied.Close()); err != nil {
		cleanUp()
	}
	return copied.Name(), cleanUp, err
}
