// Package tool is the contract between the engine and a tool, and the stages of
// the pipeline that need no session: checking input and capping output.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"

	"github.com/luc-harness/luc/api"
)

// Tool is something the model can call. One value serves every session.
type Tool struct {
	Spec api.ToolSpec
	// Deferred keeps its schema out of requests until the model searches for it.
	Deferred bool
	// Unlisted keeps the model from being told of it. It exists for the sake of models
	// that call it by habit.
	Unlisted bool
	// Aliases are other names by which models call it, in lower case. Its own name is
	// understood in any letter case.
	Aliases []string
	// Family names the tool whose rules cover this one too, as Edit does Write.
	Family string
	// GoesWith names a tool that a subagent cannot have without having this one too.
	GoesWith string
	// NeedsPerson keeps the model from being told of it while nobody is there to answer.
	NeedsPerson bool
	// Audience says which sessions have it.
	Audience Audience
	// Redirect, if set, may name another tool that a call really is one of.
	Redirect func(input json.RawMessage) (name string, redirected json.RawMessage, ok bool)
	// Prepare turns input that fits the schema into a Call. It is quick, changes
	// nothing and may run more than once. Its error is shown to the model.
	Prepare func(env *Env, input json.RawMessage) (Call, error)

	fields fieldNames
}

// Audience says which sessions have a tool.
type Audience int

const (
	// AnySession leaves it to a subagent's type whether that has the tool.
	AnySession Audience = iota
	// MainSession is for a tool that changes a session's own settings, or whose work
	// outlasts the session. No subagent has it.
	MainSession
	// EveryTeamMember is for a tool that a member of a team has whatever its type.
	EveryTeamMember
)

// New returns a tool whose input is decoded into In. If spec has no input schema, it
// gets SchemaOf[In]. If In is a struct, a field that it lacks is an error, and a field is
// also understood in another letter case and by the names in its tag also:"a,b".
func New[In any](spec api.ToolSpec, prepare func(*Env, In) (Call, error)) Tool {
	if spec.InputSchema == nil {
		spec.InputSchema = SchemaOf[In]()
	}
	return Tool{Spec: spec, fields: fieldNamesOf(reflect.TypeFor[In]()), Prepare: func(env *Env, input json.RawMessage) (Call, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return Call{}, fmt.Errorf("invalid input: %w", err)
		}
		return prepare(env, in)
	}}
}

// Call is a tool call that is ready to be judged and run.
type Call struct {
	Effects Effects
	// Parts, if set, are the calls of other tools that this one stands for, as a patch
	// stands for an Edit or a Write of each file. Hooks are shown each of them too, so that
	// a hook for Edit guards a patch. Only Tool and Input are set.
	Parts []api.ToolCall
	// Memory is about the most that Preview or Run holds at one time, in bytes, if
	// that can pass a megabyte. The pipeline waits until the daemon has that to spare.
	Memory int64
	// Large says that the model asked for a long result, so Env.LargeOutputLimit caps it.
	Large bool
	// Preview, if set, returns the change that Run would make now, as a unified
	// diff. It is called before an approval is requested and again after it is
	// given; if the two differ, the call is not run. An error fails the call
	// without asking anyone.
	Preview func() (string, error)
	// Run does the work and returns soon after ctx is done. What it writes to
	// out is streamed to clients. The model is shown that, then Result.Text,
	// then the error, if there is one; an error marks the call as failed.
	Run func(ctx context.Context, out io.Writer) (Result, error)
}

// Result is what a call produced. The pipeline caps its text.
type Result struct {
	Text   string
	Images []Image
	// ExitCode is that of a command that ran to its end.
	ExitCode int
	// Job is the id of the job that the call has left running.
	Job string
	// Diff is what the call changed. Clients see it; the model does not.
	Diff string
	// Seen lists the files whose content the model now knows.
	Seen []api.FileVersion
	// Blobs lists the ids of the blobs that Text refers to.
	Blobs []string
	// Metadata is a JSON object for clients.
	Metadata json.RawMessage
	// Pin, if set, is a key under which the result outlasts compaction, until
	// another takes the key.
	Pin string
}

// Image is a picture that fits every provider's limits.
type Image struct {
	MediaType string
	Data      []byte
}
