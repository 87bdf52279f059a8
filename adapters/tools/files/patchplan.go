package files

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/tools/files/patch"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// patchPlan works out what a patch does, and has no effects. Each section sees the result of those before it.
type patchPlan struct {
	env   *tool.Env
	files []*patchedFile
	// reports tell the model what was done.
	reports []string
}

// patchedFile is one path, before a patch and after the sections so far. A nil content is no file.
type patchedFile struct {
	path            string
	before, content []byte
	// known is what the model knows of content.
	known seenState
	// movedFrom is the path that the file had before the patch, if that is another.
	movedFrom string
	// deleted is what a section has deleted. If another adds the file again, it keeps its encoding.
	deleted []byte
}

func (c *patchCall) plan(current map[string][]byte) (*patchPlan, error) {
	p := &patchPlan{env: c.env}
	for _, path := range c.paths {
		content := current[path]
		known := seenStateOf(c.env.Session.Seen(path), content)
		p.files = append(p.files, &patchedFile{path: path, before: content, content: content, known: known})
	}
	for _, section := range c.sections {
		var err error
		file := p.file(section.Path)
		switch section.Action {
		case patch.Add:
			err = p.add(file, section.Content)
		case patch.Delete:
			err = p.delete(file)
		case patch.Update:
			err = p.update(file, section)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, file := range p.files {
		if err := file.check(c.options()); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *patchPlan) file(path string) *patchedFile {
	return p.files[slices.IndexFunc(p.files, func(file *patchedFile) bool { return file.path == path })]
}

// check makes sure that the result may be written.
func (f *patchedFile) check(options disk.Options) error {
	if disk.Same(f.before, f.content) {
		return nil
	}
	if f.before == nil {
		if err := options.CheckRoots(f.path); err != nil {
			return err
		}
	}
	if f.content != nil {
		if err := checkStillNotebook(f.path, f.before, f.content); err != nil {
			return err
		}
	}
	return disk.CheckWrite(f.path, f.content)
}

func (p *patchPlan) add(file *patchedFile, content string) error {
	replaced := file.content
	if replaced == nil {
		replaced = file.deleted
	}
	next, err := planWrite(file.path, replaced, []byte(content), file.known, p.env.OutputLimit)
	if err != nil {
		return err
	}
	file.content = next.content
	file.known = next.known
	p.reports = append(p.reports, next.report)
	return nil
}

func (p *patchPlan) delete(file *patchedFile) error {
	if file.content == nil {
		return fmt.Errorf("%s does not exist, so it cannot be deleted", file.path)
	}
	if err := p.checkMayGo(file); err != nil {
		return err
	}
	*file = patchedFile{path: file.path, before: file.before, deleted: file.content}
	p.reports = append(p.reports, fmt.Sprintf("Deleted %s.", file.path))
	return nil
}

// checkMayGo refuses to lose content that the model has not seen.
func (p *patchPlan) checkMayGo(file *patchedFile) error {
	switch {
	case len(text.Detect(file.content).Decode(file.content)) == 0:
		return nil
	case file.known.pending && file.known.whole():
		return errPending(file.path)
	case file.known.whole():
		return nil
	}
	return fmt.Errorf("the patch would remove what %s holds, and you have not seen all of it as it is now; "+
		"Read it first (a shell command's output does not count), or remove it with a shell command", file.path)
}

func (p *patchPlan) update(file *patchedFile, section patch.File) error {
	if file.content == nil {
		return fmt.Errorf("%s does not exist; check the path, or create it with *** Add File", file.path)
	}
	if len(section.Hunks) > 0 {
		if err := p.applyHunks(file, section.Hunks); err != nil {
			return err
		}
	}
	switch {
	case section.MoveTo != "" && section.MoveTo != file.path:
		return p.move(file, p.file(section.MoveTo))
	case len(section.Hunks) == 0:
		return fmt.Errorf("%s is moved to itself; give another path, or use a shell command to change only how its name is spelled",
			file.path)
	}
	return nil
}

func (p *patchPlan) move(from, to *patchedFile) error {
	if err := p.checkMayGo(to); err != nil {
		return err
	}
	if isNotebook(from.path) {
		if err := checkStillNotebook(to.path, from.before, from.content); err != nil {
			return err
		}
	}
	to.content = from.content
	to.known = from.known
	if !to.known.whole() && isNotebook(from.path) != isNotebook(to.path) { // Read numbers their lines differently
		to.known = seenState{never: true}
	}
	to.movedFrom = from.movedFrom
	if from.movedFrom == "" && from.before != nil {
		to.movedFrom = from.path
	}
	if to.movedFrom == to.path {
		to.movedFrom = ""
	}
	*from = patchedFile{path: from.path, before: from.before}
	p.reports = append(p.reports, fmt.Sprintf("Moved %s to %s.", from.path, to.path))
	return nil
}

func (p *patchPlan) applyHunks(file *patchedFile, hunks []patch.Hunk) error {
	encoding := text.Detect(file.content)
	old := encoding.Decode(file.content)
	switch {
	case text.IsBinary(file.content):
		return fmt.Errorf("%s is a binary file and cannot be edited as text", file.path)
	case encoding.Wide() && !bytes.Equal(encoding.Encode(old), file.content):
		return fmt.Errorf("%s is damaged UTF-16, and a patch would change other parts of it; repair or convert it first", file.path)
	}
	mayQuote := p.env.Readable != nil && p.env.Readable(cmp.Or(file.movedFrom, file.path))
	result, err := patch.Apply(string(old), hunks, patch.Options{Strict: file.known.stale, Quote: mayQuote})
	switch {
	case err != nil && file.known.stale:
		return fmt.Errorf("%s has changed since you last saw it, so Read it again first; %w", file.path, err)
	case err != nil && isNotebook(file.path):
		return fmt.Errorf("%s is stored as JSON, so use NotebookEdit to change a cell; %w", file.path, err)
	case err != nil:
		return fmt.Errorf("in %s, %w", file.path, err)
	}
	var added []string
	for _, c := range result.Changes {
		added = append(added, c.Added...)
	}
	if err := checkEncoding(file.path, old, []byte(strings.Join(added, "\n"))); err != nil {
		return err
	}
	edited := []byte(result.Text)
	if bytes.Equal(edited, old) {
		p.reports = append(p.reports, file.path+" is unchanged: its hunks add just what they remove.")
		return nil
	}

	report := append([]string{fmt.Sprintf("Updated %s at %s.", file.path, result.Lines())}, result.Remarks...)
	if file.known.stale {
		report = append(report, strings.TrimSpace(staleNote))
	}
	p.reports = append(p.reports, strings.Join(report, " "))
	file.content = encoding.Encode(edited)
	switch {
	case file.known.stale || file.known.whole():
	case file.known.never || isNotebook(file.path):
		file.known = seenState{unseen: allLines(file.path, file.content)}
	default:
		file.known.unseen = unseenAfter(file.known.unseen, result.Changes, countLines(edited))
	}
	return nil
}

// unseenAfter returns where unseen lines are once whole lines have been replaced, in a file that then has total lines.
func unseenAfter(unseen []api.LineRange, changes []patch.Change, total int) []api.LineRange {
	lineChanges := func(yield func(lineChange) bool) {
		for _, c := range changes {
			// The change ends at the start of the line after those that it removes.
			if !yield(lineChange{first: c.Start + 1, last: c.Start + 1 + c.Removed, added: len(c.Added) - c.Removed}) {
				return
			}
		}
	}
	return moveLines(unseen, lineChanges, total)
}
