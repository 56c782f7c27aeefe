package mine

import (
	"slices"

	"lingxi/knowledge"
)

// A companion changed in at least this share of a file's changes, and at least this often.
const (
	companionShare = 0.4
	companionTimes = 3
	maxCompanions  = 3
	// Sweeping changes tie together files that have nothing to do with one another.
	maxObservedFiles = 20
)

// companions counts, for each source file, the code files that have changed with it.
type companions map[string]*company

type company struct {
	changes int
	with    map[string]int
}

func (c companions) observe(evidence knowledge.Evidence) {
	if len(evidence.Files) > maxObservedFiles {
		return
	}
	sources := evidence.Paths(knowledge.RoleSource)
	all := slices.Concat(sources, evidence.Paths(knowledge.RoleTest))
	for _, path := range sources {
		if c[path] == nil {
			c[path] = &company{with: map[string]int{}}
		}
		c[path].changes++
		for _, other := range all {
			c[path].with[other]++
		}
	}
}

// of lists the usual companions of a change's source files that it did not change itself.
func (c companions) of(evidence knowledge.Evidence) []string {
	if len(evidence.Files) > maxObservedFiles {
		return nil
	}
	var found []string
	for _, path := range evidence.Paths(knowledge.RoleSource) {
		known := c[path]
		if known == nil {
			continue
		}
		for other, times := range known.with {
			if times >= companionTimes && float64(times) >= companionShare*float64(known.changes) &&
				!slices.ContainsFunc(evidence.Files, func(file knowledge.File) bool { return file.Path == other }) {
				found = appendNew(found, other)
			}
		}
	}
	slices.Sort(found)
	return firstN(found, maxCompanions)
}
