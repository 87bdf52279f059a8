package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

func mcpLoginCommand() *cobra.Command {
	var params api.LoginParams
	cmd := &cobra.Command{
		Use: "login NAME", Short: "Log in to a server with a browser", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params.Name = args[0]
			login, err := sdk.Call(ctx, c, api.MCPLogin, params)
			if err != nil {
				return err
			}
			if !login.Done {
				fmt.Fprintf(os.Stderr, "Log in here:\n\n  %s\n\n", render.Safe(login.URL))
				fmt.Fprintln(os.Stderr, "If the browser then cannot reach this machine, as over SSH, paste the address that it ends on.")
				openInBrowser(login.URL)
				params.LoginID = login.LoginID
				go forwardPastedRedirects(ctx, c, params)
				if _, err := sdk.Call(ctx, c, api.MCPLogin, params); err != nil { // This call waits for the login to end.
					return err
				}
			}
			return printLine("logged in to " + args[0])
		}),
	}
	return serverSourceFlags(cmd, &params.RuntimeParams)
}

// forwardPastedRedirects passes on each address that the user pastes. The call that waits
// for the login reports the outcome, so only a wrong address is reported here.
func forwardPastedRedirects(ctx context.Context, c *sdk.Client, params api.LoginParams) {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		params.Redirect = strings.TrimSpace(lines.Text())
		if params.Redirect == "" {
			continue
		}
		_, err := sdk.Call(ctx, c, api.MCPLogin, params)
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.CodeInvalidParams {
			warn(refusal.Message)
		}
	}
}

// openInBrowser ignores every failure, since the address has been printed too.
func openInBrowser(address string) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	browser := exec.Command(opener, address)
	if chosen := os.Getenv("BROWSER"); chosen != "" {
		if path, err := exec.LookPath(chosen); err == nil {
			browser = exec.Command(path, address)
		} else { // BROWSER holds a command line.
			browser = exec.Command("/bin/sh", "-c", strings.TrimSuffix(chosen, " %s")+` "$1"`, "sh", address)
		}
	}
	browser.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl+C in this terminal is not meant for the browser.
	if browser.Start() == nil {
		go func() { _ = browser.Wait() }()
	}
}
