package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/window"
)

// stepper supplies the parts of each round of a running turn. Only the turn's own
// goroutine uses it.
type stepper struct {
	planned *plannedTurn
	turn    *session.Turn
	lease   *extension.Lease

	// config, session and models are replaced together, after a reload or a move.
	config      *Config
	session     api.Session
	reloadsSeen int64
	models      *modelChain
	// stop, if set, ends the turn before its next request.
	stop error

	compactor loop.Compactor
	replies   loop.ReplyChecker
	// directories has the id of each directory that the turn has worked in, as it first found it.
	directories   map[string]string
	startHooksRan bool
	briefed       bool
	warnedOfJobs  bool
	inBackground  bool

	// current is the last step that was made.
	current step
}

// step is the parts of a round, with all that they were made from. It serves for as
// long as those inputs are the same.
type step struct {
	*loop.Step
	inputs stepInputs
	offer  extension.Offer
	prompt *prompt
}

type stepInputs struct {
	config     *Config
	connection *Connection
	budget     window.Budget
	// startHooksRan counts since those hooks may change the environment of commands.
	startHooksRan bool
	stopped       bool
}

func newStepper(planned *plannedTurn, turn *session.Turn) *stepper {
	s := &stepper{
		planned:      planned,
		turn:         turn,
		config:       planned.config,
		session:      planned.session,
		reloadsSeen:  planned.config.Reloads,
		models:       newModelChain(planned.models),
		stop:         planned.noModel,
		directories:  map[string]string{},
		inBackground: turn.InBackground(),
	}
	if s.session.Cwd == turn.Session.Cwd { // else it moved while the prompt was queued, which followChanges finds
		s.session = turn.Session
	}
	s.compactor.Expired = func(pin string) bool { return pinExpired(turn, pin) }
	return s
}

// run does the turn's work.
func (s *stepper) run(ctx context.Context) error {
	err := loop.Run(ctx, s.turn, s.next)
	verify := s.planned.options.Verify
	if end, _ := errors.AsType[*session.End](err); end != nil && end.Status == api.TurnCompleted && verify != "" {
		const attempts = 1 // a command did the work, so there is no model to send back
		return loop.Verify(s.withShell(s.current.Pipeline), verify, attempts)(ctx, s.turn)
	}
	return err
}

// setup returns what the extensions are to run with now.
func (s *stepper) setup() extension.Setup {
	now := s.session
	now.Model = s.models.current().Route.Model
	now.PermissionMode = s.turn.Mode()
	setup := s.planned.builder.Setup(s.config, now, s.planned.options)
	setup.Secrets = setup.Secrets.With(s.models.secrets...)
	return setup
}

// next returns the parts of the next round.
func (s *stepper) next(ctx context.Context) *loop.Step {
	s.followChanges()
	connection := s.models.connect(ctx)
	setup := s.setup()
	newConfig := s.config != s.current.inputs.config
	if newConfig || connection != s.current.inputs.connection {
		s.turn.Own().Conceal(setup.Secrets)
	}
	s.lease.Configure(setup)
	instances := s.lease.Runtime.Instances()
	instances.RestoreSkillHooks(s.turn.Conversation.SkillHooks())

	choice := s.models.current()
	m := s.config.LoopModel(choice, *connection, s.planned.options.Effort, s.turn.Conversation.LearnedWindow(choice.Route.Model))
	m.Memory = s.planned.builder.Memory
	m.ThinkingBudget = cmp.Or(s.planned.options.ThinkingBudget, m.ThinkingBudget)
	m.NoThinking = s.planned.options.NoThinking
	m.WaitsOutLimits = s.inBackground && !s.models.hasFallback()
	next := step{
		inputs: stepInputs{s.config, connection, m.Budget, s.startHooksRan, s.stop != nil},
		offer:  instances.Offer(ctx),
		prompt: s.current.prompt,
	}
	if next.inputs == s.current.inputs && next.offer.Same(s.current.offer) {
		return s.current.Step
	}

	if newConfig {
		next.prompt = newPrompt(s.config, s.session, s.planned.options, setup.Secrets)
	}
	spawner := s.spawner()
	next.Step = &loop.Step{Model: m, Precondition: s.requireDirectory, Pipeline: s.pipeline(m, next.offer, spawner)}
	s.addRules(next.Step, next.prompt)
	s.current = next
	s.lease.Publish(s.activeTurn(next.Step, spawner))
	if newConfig {
		s.turn.Emit(equipment(ctx, s.config, next.Pipeline.Tools, instances))
	}
	return next.Step
}

// followChanges resolves the Config anew after a reload or a move. If the new settings
// are wrong, the turn goes on with the old ones. After a move it cannot, and ends.
func (s *stepper) followChanges() {
	resolver := s.planned.builder.Resolver
	now := s.turn.Now()
	reloads := resolver.Reloads()
	moved := now.Cwd != s.session.Cwd
	if reloads == s.reloadsSeen && !moved {
		return
	}
	config, err := resolver.ConfigFor(s.config.Client, now, s.planned.options)
	switch {
	case err == nil:
		s.config = config
		s.session = now
		s.models = s.models.reopened()
		s.reloadsSeen = config.Reloads
	case moved:
		s.stop = &session.End{Status: api.TurnFailed, Reason: api.ReasonInternal, Message: err.Error()}
	default:
		s.reloadsSeen = reloads
		s.turn.Record(api.Note{Text: "The turn keeps its settings and extensions: " + err.Error()})
	}
}

// largeOutputBytes caps a result that the model has asked to have in one piece.
const largeOutputBytes = 256 << 10

// pipeline returns what runs the calls of a round.
func (s *stepper) pipeline(m loop.Model, offer extension.Offer, spawner task.Spawner) loop.Pipeline {
	builder := s.planned.builder
	runtime := s.lease.Runtime
	instances := runtime.Instances()
	env := s.config.System.ToolEnv(s.turn.ID)
	env.Environ = instances.Environ(env.Environ)
	env.OutputLimit = min(env.OutputLimit, m.Budget.QuarterBytes())
	env.LargeOutputLimit = max(env.OutputLimit, min(largeOutputBytes, m.Budget.QuarterBytes()))
	env.Jobs = builder.Jobs.For(s.turn)
	checkpoints := s.config.Checkpoints()
	hooks := instances.Hooks()
	hooks.Checkpoints = checkpoints
	prefersPatches := m.Info.PrefersPatches && isChosen(s.config, s.planned.options.Tools, patchTool)
	return loop.Pipeline{
		Checkpoints: checkpoints,
		Tools:       toolsOf(s.config, runtime, offer, spawner, audience{prefersPatches, s.turn.Unattended()}),
		Authority:   s.config.System.Authority(s.turn.ID),
		Hooks:       hooks,
		Env:         env,
		Blobs:       builder.Blobs,
		SpillLimit:  s.config.Settings.SavedOutputBytes,
		Memory:      builder.Memory,
	}
}

// withShell returns a pipeline for a command of the user's, which runs even if the model has no Bash.
func (s *stepper) withShell(pipeline loop.Pipeline) loop.Pipeline {
	if _, has := pipeline.Tools.Get("Bash"); !has {
		pipeline.Tools = s.config.Tools.Standalone
	}
	return pipeline
}

// activeTurn returns what extensions may use of a step. It holds copies, since they
// run beside the turn's own goroutine.
func (s *stepper) activeTurn(step *loop.Step, spawner task.Spawner) *extension.ActiveTurn {
	planned := s.planned
	config := s.config
	turn := s.turn
	consult := func(ctx context.Context, modelName, system, prompt string) (string, error) {
		m := step.Model
		if choice, ok := planned.builder.otherModel(config, turn.Session.ID, modelName, m.Name); ok {
			connection, err := choice.Open(ctx)
			if err != nil {
				return "", err
			}
			m = config.LoopModel(choice, connection, planned.options.Effort, 0)
		}
		return m.Consult(ctx, turn, "hook", system, prompt)
	}
	delegate := func(ctx context.Context, agentType, model, prompt string) (string, error) {
		done, err := spawner.Delegate(ctx, task.Assignment{Type: agentType, Model: model, Prompt: prompt})
		return done.Result, err
	}
	return &extension.ActiveTurn{Turn: turn, Pipeline: step.Pipeline, Consult: consult, Delegate: delegate}
}

// pinExpired reports whether a pin is that of another turn, or of a task that has ended.
func pinExpired(turn *session.Turn, pin string) bool {
	if id, isTask := strings.CutPrefix(pin, task.Pin); isTask {
		found, _ := turn.Own().Tasks.Get(id) // a task that is not there does not run
		return !found.Running()
	}
	return strings.HasPrefix(pin, loop.TurnPin) && pin != loop.TurnPin+turn.ID
}
