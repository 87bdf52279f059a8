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
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func sessionsExportCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use: "export ID", Short: "Write a session to stdout", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			switch format {
			case "jsonl":
				return exportJSONLines(ctx, c, args[0])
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
	cmd.Flags().StringVar(&format, "format", "jsonl", "the `format`: jsonl (for luc sessions import) or markdown")
	cli.CompleteValues(cmd, "format", "jsonl", "markdown")
	return cmd
}

func exportJSONLines(ctx context.Context, c *sdk.Client, session string) error {
	file, err := sdk.Call(ctx, c, api.SessionExport, ref(session))
	if err != nil {
		return err
	}
	f, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	_ = os.Remove(file.Path) // If this fails, luc sessions gc removes the file.
	_, err = io.Copy(stdout, f)
	return err
}

func sessionsImportCommand() *cobra.Command {
	var asJSON bool
	importLocally := withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
		path, cleanUp, err := fileForDaemon(args[0])
		if err != nil {
			return api.Errorf(api.CodeInvalidParams, "%v", err)
		}
		defer cleanUp()
		session, err := sdk.Call(ctx, c, api.SessionImport, api.ImportParams{FileRef: api.FileRef{Path: path}})
		if err != nil {
			return err
		}
		return printResult(session, session.ID, asJSON)
	})
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Import an exported session (- for stdin), and print its new id", Args: argsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if remoteHost() == "" {
				return importLocally(cmd, args)
			}
			return importRemotely(cmd, args[0])
		},
	}
	return jsonFlag(cmd, &asJSON)
}

// importRemotely pipes a local file to the luc on the remote machine.
func importRemotely(cmd *cobra.Command, name string) error {
	if name == "-" {
		return runRemotely(cmd, []string{"-"}, os.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return api.Errorf(api.CodeInvalidParams, "%v", err)
	}
	defer file.Close()
	return runRemotely(cmd, []string{"-"}, file)
}

// fileForDaemon returns a path that another process can read. What only this process can
// read, such as a pipe, is copied to a temporary file, which cleanUp removes.
func fileForDaemon(name string) (path string, cleanUp func(), err error) {
	if name == "-" {
		return copyToTempFile(os.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(name, "/dev/") {
		return copyToTempFile(file)
	}
	path, err = filepath.Abs(name)
	return path, func() {}, err
}

func copyToTempFile(source io.Reader) (path string, cleanUp func(), err error) {
	file, err := os.CreateTemp("", "luc-import-")
	if err != nil {
		return "", nil, err
	}
	cleanUp = func() { _ = os.Remove(file.Name()) }
	_, copyErr := io.Copy(file, source)
	if err := errors.Join(copyErr, file.Close()); err != nil {
		cleanUp()
		return "", nil, err
	}
	return file.Name(), cleanUp, nil
}
