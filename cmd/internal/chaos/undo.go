package chaos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

const (
	// firstVersion is committed. Each turn's prompt names a new version, and its one command writes that.
	firstVersion  = versionPrefix + "0"
	versionPrefix = "version-"
	// versionFiles is large enough that a kill can land in the middle of a restore.
	versionFiles = 30
)

// versionCommand returns the command that turns any version into the given one: it rewrites, removes and adds files.
func versionCommand(version string) string {
	return fmt.Sprintf("rm -f only-*; for name in $(seq %d) only-%s; do echo %[2]s >$name; done", versionFiles, version)
}

// filesOf returns the content of each file of a version.
func filesOf(version string) map[string]string {
	files := map[string]string{"only-" + version: version + "\n"}
	for i := range versionFiles {
		files[fmt.Sprint(i+1)] = version + "\n"
	}
	return files
}

// versions is the state that a session's turns, undos and redos should have led to.
type versions struct {
	// standing are the turns of the conversation, and undone those that a redo would bring back, each with the next to move last.
	standing, undone []string
}

func (v versions) current() string {
	if len(v.standing) == 0 {
		return firstVersion
	}
	return v.standing[len(v.standing)-1]
}

func (v versions) afterUndo() versions {
	last := len(v.standing) - 1
	return versions{standing: v.standing[:last], undone: append(slices.Clip(v.undone), v.standing[last])}
}

func (v versions) afterRedo() versions {
	last := len(v.undone) - 1
	return versions{standing: append(slices.Clip(v.standing), v.undone[last]), undone: v.undone[:last]}
}

// undoer is a session with a workspace of its own, whose turns are undone and redone while the daemon is killed.
type undoer struct {
	*session
	dir      string
	versions versions
}

// restore is an undo or a redo that has been sent.
type restore struct {
	after versions
	// ended is closed once err is set. Without an error the daemon has acknowledged the restore.
	ended chan struct{}
	err   error
}

func (r *round) createUndoer(ctx context.Context) error {
	dir, err := r.newRepository(filesOf(firstVersion))
	if err != nil {
		return err
	}
	sess, err := r.createSession(ctx, api.CreateParams{Cwd: dir, Model: "anthropic/" + undoModel, PermissionMode: api.ModeAuto})
	r.undoer = &undoer{session: sess, dir: dir}
	return err
}

// addVersion runs a turn to its end: at random, or if there is nothing to undo or redo.
func (r *round) addVersion(ctx context.Context) error {
	u := r.undoer
	if r.rng.IntN(4) > 0 && len(u.versions.standing)+len(u.versions.undone) > 0 {
		return nil
	}
	version := fmt.Sprintf("%s%x", versionPrefix, r.rng.Uint64())
	u.versions = versions{standing: append(slices.Clip(u.versions.standing), version)}
	return r.completeTurn(ctx, u.session, version)
}

// startRestore sends an undo or a redo, and does not wait for the answer.
func (r *round) startRestore(ctx context.Context) *restore {
	u := r.undoer
	redo := len(u.versions.standing) == 0 || (r.rng.IntN(2) == 0 && len(u.versions.undone) > 0)
	sent := &restore{ended: make(chan struct{})}
	if redo {
		sent.after = u.versions.afterRedo()
	} else {
		sent.after = u.versions.afterUndo()
	}
	go func() {
		defer close(sent.ended)
		var result api.Restore
		if redo {
			result, sent.err = sdk.Call(ctx, r.client, api.SessionRedo, api.RedoParams{SessionRef: u.ref})
		} else {
			result, sent.err = sdk.Call(ctx, r.client, api.SessionUndo, api.UndoParams{SessionRef: u.ref})
		}
		if sent.err == nil && (!result.Done || len(result.Failed) > 0) {
			sent.err = fmt.Errorf("a restore was not carried out: conflicts %v, failures %v", result.Conflicts, result.Failed)
		}
	}()
	return sent
}

// waitForFirstWrite returns once a restore has begun to change the files, or has ended.
func (u *undoer) waitForFirstWrite(sent *restore) {
	for {
		files, err := readFiles(u.dir)
		if err != nil || !maps.Equal(files, filesOf(u.versions.current())) { // A file may vanish while they are read.
			return
		}
		select {
		case <-sent.ended:
			return
		case <-time.After(200 * time.Microsecond):
		}
	}
}

// checkRestore requires, after a crash, that a restore has happened to both the files and the conversation, or to
// neither. One that was acknowledged must have happened, and one that was refused must not.
func (r *round) checkRestore(ctx context.Context, sent *restore) error {
	u := r.undoer
	<-sent.ended
	if err := ignoreCodes(sent.err, api.CodeUnavailable, api.CodeBusy); err != nil {
		return err
	}
	err := eventually(ctx, func() error {
		s, err := sdk.Call(ctx, r.client, api.SessionGet, u.ref)
		if err == nil && s.Restoring {
			return errors.New("a restore that a crash cut short is never finished")
		}
		return err
	})
	if err != nil {
		return err
	}
	conversation, err := r.conversation(ctx, u.ref)
	if err != nil {
		return err
	}
	switch {
	case sent.err == nil:
		u.versions = sent.after
		r.report.Restores++
	case api.CodeOf(sent.err) == api.CodeUnavailable && slices.Equal(conversation, sent.after.standing):
		u.versions = sent.after
		r.report.RestoresCutShort++
	}
	when := fmt.Sprintf("after a restore (error: %v)", sent.err)
	if !slices.Equal(conversation, u.versions.standing) {
		return fmt.Errorf("%s the conversation is %v, not %v", when, conversation, u.versions.standing)
	}
	files, err := readFiles(u.dir)
	if err == nil && !maps.Equal(files, filesOf(u.versions.current())) {
		err = fmt.Errorf("%s the files are not those of %s: %q", when, u.versions.current(), files)
	}
	return err
}

// conversation returns the prompts that stand, the oldest first.
func (r *round) conversation(ctx context.Context, ref api.SessionRef) ([]string, error) {
	list, err := sdk.Call(ctx, r.client, api.PromptList, api.PromptFilter{SessionID: ref.SessionID})
	var prompts []string
	for _, prompt := range slices.Backward(list.Prompts) {
		prompts = append(prompts, prompt.Text)
	}
	return prompts, err
}

// readFiles returns the content of all in a folder but .git.
func readFiles(dir string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		files[entry.Name()] = string(text)
	}
	return files, nil
}
