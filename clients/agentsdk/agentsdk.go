// Package agentsdk is `luc --input-format stream-json`: it plays the part of Claude Code for a
// program that was written with the Claude Agent SDK. It holds no conversation of its own. Prompts
// become turns of a session, the program's tools and hooks are hosted through clients/sdk, and
// its permission callback answers approvals.
package agentsdk

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// closeGrace is how long the daemon gets to tidy up at the end. The SDKs wait five seconds after SIGTERM.
const closeGrace = 4 * time.Second

// Config is what the command line says.
type Config struct {
	// Job names the session, and has the options of every turn. Its Approvals is empty unless the
	// user has chosen a policy, and its MaxCostUSD is for all the turns together.
	Job     run.Job
	Records run.RecordOptions
	// Servers names the MCP servers that run inside the program.
	Servers []string
	// AskProgram sends approvals and questions to the program, as can_use_tool.
	AskProgram bool
	// Replay prints each prompt as a user record.
	Replay bool
	// AwaitInitialize refuses a prompt that comes before the request initialize.
	AwaitInitialize bool
	// AllowBypass lets the program switch to the mode bypassPermissions.
	AllowBypass bool
	// Observe receives the events of the program's turns that a person should hear of.
	Observe func(api.Event)
}

// ErrLastTurnFailed says that the last result was an error, which that result has explained.
var ErrLastTurnFailed = errors.New("the last turn did not complete")

// Run serves a program until its input has ended and its turns are over, or until ctx ends,
// which cancels them.
func Run(ctx context.Context, o sdk.Options, config Config, in io.Reader, out io.Writer) error {
	o.Reclaims = true
	o.Capabilities = append(o.Capabilities, api.CapabilityPresence)
	program := newProgram(out)
	go program.read(in)

	c := newConversation(config, program, o.Notice)
	client, err := sdk.Dial(ctx, o)
	if err != nil {
		c.records.Result(run.Outcome{}, err)
		return err
	}
	defer client.Close()
	c.session.client = client
	c.subagents.Client = client

	serveCtx, stop := context.WithCancel(ctx)
	err = c.serve(serveCtx)
	if err != nil && (c.session.opened == nil || len(c.turns.open) > 0) {
		c.turns.printResult(&turn{outcome: run.Outcome{SessionID: c.session.id}}, err)
	}
	closeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeGrace)
	defer cancel()
	closeErr := c.close(closeCtx)
	stop()
	if err == nil && closeErr == nil && c.turns.lastFailed {
		return ErrLastTurnFailed
	}
	return cmp.Or(err, closeErr)
}
