package retrieval

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"lingxi/eval/internal/diffs"
	"lingxi/internal/code"
	"lingxi/internal/swedata"
	"lingxi/knowledge"
	"lingxi/knowledge/search"
)

// A task is an issue with a known answer.
type task struct {
	id, issue, base string
	// gold holds the files of the base commit that the fix changed, with their changed definitions.
	gold []knowledge.File
}

func (s *subject) tasksOf(ctx context.Context, rows []swedata.Task, report *Report) ([]task, error) {
	var tasks []task
	for _, row := range rows {
		base, err := s.clone.Snapshot(ctx, row.BaseCommit)
		if errors.Is(err, knowledge.ErrInvalid) {
			report.skip("the clone of "+row.Repo+" lacks the base commit", 1)
			continue
		} else if err != nil {
			return nil, err
		}
		patch, err := diffs.Parse(row.Patch)
		gold := goldOf(patch.Source(), base)
		switch {
		case err != nil || len(gold) == 0:
			report.skip("the patch changes no existing file", 1)
		case (search.Query{Text: row.Problem}).Check() != nil:
			report.skip("the problem statement is empty or too long", 1)
		default:
			tasks = append(tasks, task{row.ID, row.Problem, row.BaseCommit, gold})
		}
	}
	return tasks, nil
}

func goldOf(patch diffs.Patch, base fs.FS) []knowledge.File {
	var gold []knowledge.File
	for _, changed := range patch {
		source, err := fs.ReadFile(base, changed.OldName)
		if err != nil {
			continue // no search can find a file that the fix creates
		}
		file, outline := knowledge.File{Path: changed.OldName}, code.Outline(changed.OldName, string(source))
		for _, fragment := range changed.TextFragments {
			last := int(fragment.OldPosition) - 1 // the old line last passed
			for _, line := range fragment.Lines {
				if line.Old() {
					last++
				}
				if definition, ok := code.Enclosing(outline, last); ok && line.Op != gitdiff.OpContext {
					file.Symbols = append(file.Symbols, definition.Name)
				}
			}
		}
		gold = append(gold, file)
	}
	return gold
}

// latestFixes makes tasks of the history's own fixes, with their problem text as the issue.
func (s *subject) latestFixes(limit int) []task {
	var tasks []task
	for _, entry := range slices.Backward(s.entries) {
		p := entry.Precedent
		t := task{id: p.ID, issue: p.Problem.Text, base: p.Base}
		for _, file := range p.Evidence.Files {
			if file.Role == knowledge.RoleSource && file.Status == knowledge.StatusModified {
				t.gold = append(t.gold, file)
			}
		}
		if p.Kind == knowledge.KindFix && !p.Learned && len(t.gold) > 0 && t.issue != "" && (limit == 0 || len(tasks) < limit) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}
