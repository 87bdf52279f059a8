package files

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/files/patch"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const patchDescription = `Changes, creates, moves and deletes files with one patch. If any part fails, no file changes.
*** Begin Patch
*** Update File: src/app.py
*** Move to: src/main.py
@@ def total(items):
 kept line
-removed line
+added line
*** Add File: notes.txt
+each line of the new file
*** Delete File: old.txt
*** End Patch
The Move line is optional. Start each hunk with @@, and give about three kept lines before and after each change, copied exactly. ` +
	`Hunks go in the order of the file, without line numbers. If a hunk could fit in several places, put a line from above it, ` +
	`such as its function's first line, after @@; several @@ lines narrow it further. ` +
	`End a hunk with *** End of File if it belongs at the end. Read all of a file before you delete or replace it.`

// patchSchema is the input as it is described to the model.
type patchSchema struct {
	Input string `json:"input" jsonschema:"The whole patch"`
}

type patchInput struct {
	Input string `json:"input" also:"patch,patchText,patch_text"`
	// Workdir is where relative paths start, for a patch that came as "cd DIR && apply_patch".
	Workdir string `json:"workdir"`
}

// ApplyPatch returns the tool that applies a patch in OpenAI's format: to all of its files or to none.
func ApplyPatch(f *disk.Files) tool.Tool {
	spec := api.ToolSpec{Name: "apply_patch", Description: patchDescription, InputSchema: tool.SchemaOf[patchSchema]()}
	t := tool.New(spec, func(env *tool.Env, in patchInput) (tool.Call, error) {
		c := &patchCall{files: f, env: env}
		err := c.prepare(in)
		if err != nil {
			return tool.Call{}, patchRefused(err)
		}
		return c.call(len(in.Input))
	})
	t.Family = "Edit"
	t.GoesWith = "Edit"
	t.Aliases = []string{"applypatch"}
	t.Unlisted = true
	return t
}

func patchRefused(err error) error { return fmt.Errorf("no file was changed: %w", err) }

// patchCall is a patch whose paths are resolved.
type patchCall struct {
	files    *disk.Files
	env      *tool.Env
	sections []patch.File
	// paths has each file once, in the order of the patch.
	paths []string
}

func (c *patchCall) prepare(in patchInput) error {
	sections, err := patch.Parse(in.Input)
	if err != nil {
		return err
	}
	dir := c.env.Dir
	if in.Workdir != "" {
		dir, err = locate(c.env, in.Workdir)
		if err != nil {
			return err
		}
		info, err := os.Stat(dir)
		if err != nil || !info.IsDir() {
			return fmt.Errorf("the patch is to be applied in %s, which is not a directory", dir)
		}
	}
	for _, section := range sections {
		if section.Action == patch.Delete || section.MoveTo != "" {
			if err := c.checkNotLink(dir, section.Path); err != nil {
				return err
			}
		}
		section.Path, err = c.addPath(dir, section.Path)
		if err == nil && section.MoveTo != "" {
			section.MoveTo, err = c.addPath(dir, section.MoveTo)
		}
		if err != nil {
			return err
		}
		c.sections = append(c.sections, section)
	}
	return nil
}

func (c *patchCall) addPath(dir, name string) (string, error) {
	path, err := disk.Locate(dir, c.env.Getenv("HOME"), name)
	if err == nil && !slices.Contains(c.paths, path) {
		c.paths = append(c.paths, path)
	}
	return path, err
}

// checkNotLink refuses to remove a symbolic link. Its path resolves to the link's target, which would go in its place.
func (c *patchCall) checkNotLink(dir, name string) error {
	folder, base := filepath.Split(name)
	folder, err := disk.Locate(dir, c.env.Getenv("HOME"), folder+".")
	if err != nil {
		return err
	}
	path, err := disk.Locate(folder, "", "./"+base)
	if err != nil {
		return err
	}
	// A name that only looks the same is no sign of a link.
	_, notLink := os.Readlink(filepath.Join(folder, base))
	if notLink == nil || disk.PlainName(path) != disk.PlainName(filepath.Join(folder, base)) {
		return fmt.Errorf("%s is a symbolic link; remove or move it with a shell command", filepath.Join(folder, base))
	}
	return nil
}

func (c *patchCall) call(patchSize int) (tool.Call, error) {
	call := tool.Call{Effects: tool.Effects{Writes: c.paths}, Preview: c.preview, Run: c.run}
	for _, section := range c.sections {
		if section.MoveTo != "" { // or a move would bring what may not be read to a name that may
			call.Effects.Reads = append(call.Effects.Reads, section.Path)
		}
		parts, err := partsOf(section)
		if err != nil {
			return tool.Call{}, err
		}
		call.Parts = append(call.Parts, parts...)
	}
	// A patch is held as text and as lines, and a file also as the views in which hunks are looked for.
	const patchFactor = 4
	call.Memory = patchFactor * changeFactor * int64(patchSize)
	for _, path := range c.paths {
		call.Memory += patchFactor * changeMemory(path, fixedGrowth(""))
	}
	return call, nil
}

// partsOf returns the calls of Edit and Write that hooks are shown for a section of a patch.
// A file that goes away is shown as a Write of nothing.
func partsOf(section patch.File) ([]api.ToolCall, error) {
	var parts []api.ToolCall
	path := section.Path
	if section.Action != patch.Update || (section.MoveTo != "" && section.MoveTo != path) {
		input, err := api.Encode(map[string]string{"file_path": path, "content": section.Content})
		if err != nil {
			return nil, err
		}
		parts = append(parts, api.ToolCall{Tool: "Write", Input: input})
	}
	if section.Action != patch.Update {
		return parts, nil
	}
	if section.MoveTo != "" {
		path = section.MoveTo
	}
	var oldLines, newLines []string
	for _, hunk := range section.Hunks {
		oldLines = append(oldLines, hunk.Old()...)
		newLines = append(newLines, hunk.New()...)
	}
	input, err := api.Encode(map[string]string{
		"file_path":  path,
		"old_string": strings.Join(oldLines, "\n"),
		"new_string": strings.Join(newLines, "\n"),
	})
	return append(parts, api.ToolCall{Tool: "Edit", Input: input}), err
}

func (c *patchCall) options() disk.Options { return change{env: c.env}.options() }

func (c *patchCall) preview() (string, error) {
	current, err := disk.LoadAll(c.paths)
	if err != nil {
		return "", patchRefused(err)
	}
	plan, err := c.plan(current)
	if err != nil {
		return "", patchRefused(err)
	}
	return plan.diff(), nil
}

func (c *patchCall) run(ctx context.Context, _ io.Writer) (tool.Result, error) {
	var plan *patchPlan
	err := c.files.UpdateAll(ctx, c.options(), c.paths, func(current map[string][]byte) (map[string]disk.Content, error) {
		var err error
		plan, err = c.plan(current)
		if err != nil {
			return nil, patchRefused(err)
		}
		next := map[string]disk.Content{}
		for _, file := range plan.files {
			next[file.path] = disk.Content{Data: file.content, MovedFrom: file.movedFrom}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if disk.Same(file.before, file.content) {
				continue
			}
			if err := c.env.Session.CheckOverwrite(file.path, file.before, file.content); err != nil {
				return nil, patchRefused(err)
			}
		}
		return next, nil
	})
	if err != nil {
		return tool.Result{}, err
	}
	result := tool.Result{Text: strings.Join(plan.reports, "\n"), Diff: plan.diff()}
	for _, file := range plan.files {
		if file.content != nil && !file.known.stale && !file.known.never {
			result.Seen = append(result.Seen, seenVersion(file.path, file.content, file.known.unseen)...)
		}
	}
	return result, nil
}
