package qdrant

import (
	"context"
	"slices"
	"strings"
	"time"

	"lingxi/knowledge"
)

// CutoffAt admits a published commit, given by the start of its hash, and its ancestors.
func (s *Store) CutoffAt(ctx context.Context, repo, commit string) (knowledge.Cutoff, error) {
	line, err := s.line(ctx, repo)
	if err != nil {
		return knowledge.Cutoff{}, err
	}
	prefix := strings.ToLower(commit)
	var found []int
	for position := 1; position <= line.length() && len(prefix) >= minPrefix; position++ {
		if strings.HasPrefix(line.at(position).Hash, prefix) {
			found = append(found, position)
		}
	}
	switch {
	case len(found) == 0:
		return knowledge.Cutoff{}, knowledge.Errorf(knowledge.ErrNotFound,
			"%q is no mined commit of %s; without a clone, a cut-off is a mined commit's hash or a date such as 2024-01-31", commit, repo)
	case len(found) > 1:
		return knowledge.Cutoff{}, knowledge.Errorf(knowledge.ErrInvalid, "%q starts more than one commit: give more of it", commit)
	}
	return line.ancestry(found[0]), nil
}

// CutoffOn admits what had landed by an instant: the last commit of the first-parent line that is
// not later, and its ancestors.
func (s *Store) CutoffOn(ctx context.Context, repo string, instant time.Time) (knowledge.Cutoff, error) {
	line, err := s.line(ctx, repo)
	position := line.length()
	for position > 0 && (!line.at(position).Mainline || line.at(position).Date.After(instant)) {
		position--
	}
	return knowledge.Cutoff{Through: position}, err
}

// A line is a repository's commits, in sections.
type line [][]Commit

func (s *Store) line(ctx context.Context, repo string) (line, error) {
	return reading(ctx, s, repo, func(o *outline) (line, error) { return fetchOnce(ctx, s, o.alias, o.Commits, &o.commits) })
}

func (l line) length() int {
	if len(l) == 0 {
		return 0
	}
	return (len(l)-1)*sectionCommits + len(l[len(l)-1])
}

func (l line) at(position int) *Commit {
	return &l[(position-1)/sectionCommits][(position-1)%sectionCommits]
}

// ancestry walks back to the latest ancestor on the first-parent line. Parents always come earlier.
func (l line) ancestry(position int) knowledge.Cutoff {
	var cutoff knowledge.Cutoff
	for reached := map[int]bool{position: true}; position > 0 && cutoff.Through == 0; position-- {
		switch commit := l.at(position); {
		case !reached[position]:
		case commit.Mainline:
			cutoff.Through = position
		default:
			cutoff.Also = append(cutoff.Also, position)
			for _, parent := range commit.Parents {
				reached[parent] = true
			}
		}
	}
	slices.Reverse(cutoff.Also)
	return cutoff
}
