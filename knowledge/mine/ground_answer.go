package mine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lingxi/internal/agent"
	"lingxi/internal/redact"
	"lingxi/knowledge"
	"lingxi/prompts"
)

const (
	maxNoteWords = 600
	maxSameTexts = 3 // fields that may hold the very same words
)

// answerParts points into either step's answer, so that both are judged by the same code.
type answerParts struct {
	texts     []*string
	lists     []*[]string
	citations []*[]knowledge.Citation
	// essential returns the fields without which the answer is of no use.
	essential func() []string
	schema    string
	maxWords  int // 0 for no limit
}

func findingsParts(f *knowledge.Findings) answerParts {
	return answerParts{
		texts: []*string{&f.Feature, &f.Behaviour, &f.UsageExample, &f.Architecture, &f.Dependencies,
			&f.RootCause, &f.BugCategory, &f.FixPattern, &f.Conclusion},
		lists:     []*[]string{&f.Checklist, &f.TestCases, &f.DesignPractices},
		citations: []*[]knowledge.Citation{&f.CallChain, &f.FixSteps},
		essential: func() []string { return []string{f.RootCause, f.FixPattern} },
		schema:    string(agent.Schema[knowledge.Findings]()),
	}
}

func knowledgeParts(k *knowledge.Knowledge) answerParts {
	return answerParts{
		texts:     []*string{&k.Feature, &k.BugCategory, &k.Architecture, &k.Dependencies, &k.FixPattern},
		lists:     []*[]string{&k.DesignPractices, &k.NotApplicable, &k.AppliesWhen, &k.RootCauseSteps, &k.Checklist},
		citations: []*[]knowledge.Citation{&k.Involved},
		essential: func() []string {
			return []string{strings.Join(k.RootCauseSteps, " "), k.FixPattern, strings.Join(slices.Concat(k.AppliesWhen, k.Checklist), " ")}
		},
		schema:   string(agent.Schema[knowledge.Knowledge]()),
		maxWords: maxNoteWords,
	}
}

// prose points to every piece of free text.
func (a answerParts) prose() []*string {
	all := slices.Clone(a.texts)
	for _, list := range a.lists {
		for i := range *list {
			all = append(all, &(*list)[i])
		}
	}
	for _, list := range a.citations {
		for i := range *list {
			all = append(all, &(*list)[i].Role)
		}
	}
	return all
}

func (a answerParts) words() int {
	words := 0
	for _, piece := range a.prose() {
		words += len(strings.Fields(*piece))
	}
	return words
}

// tidy redacts secrets, and removes blank and repeated items.
func (a answerParts) tidy() {
	for _, piece := range a.prose() {
		*piece = strings.TrimSpace(redact.Secrets(*piece))
	}
	for _, list := range a.lists {
		*list = withoutRepeats(*list)
	}
	for _, list := range a.citations {
		*list = withoutRepeats(*list)
	}
}

func withoutRepeats[T comparable](items []T) []T {
	var blank T
	kept := []T{}
	for _, item := range items {
		if item != blank && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// junk finds answers that fit the schema and say nothing.
func (a answerParts) junk() error {
	for _, field := range a.essential() {
		if len(withoutRepeats(strings.Fields(field))) < 3 {
			return fmt.Errorf("%q explains nothing: every field needs real sentences about this change", field)
		}
		if strings.Contains(a.schema, field) {
			return fmt.Errorf("%q only repeats the description of its field: write about this change", field)
		}
	}
	times := map[string]int{}
	for _, piece := range a.texts {
		if times[*piece]++; times[*piece] > maxSameTexts {
			return fmt.Errorf("several fields say just %q: each asks a different question", *piece)
		}
	}
	return nil
}

// check returns all that the model should correct. It tidies the answer and takes nothing from it.
func (s *subject) check(a answerParts) error {
	a.tidy()
	faults := []error{a.junk(), s.complain(s.ground(a, false))}
	if words := a.words(); a.maxWords > 0 && words > a.maxWords {
		faults = append(faults, fmt.Errorf("it has %d words: cut it to under %d", words, a.maxWords*5/6))
	}
	return errors.Join(faults...)
}

// mend cuts out what does not exist and what is too long, and fails if too little is left.
func (s *subject) mend(a answerParts) (dropped []string, err error) {
	a.tidy()
	dropped = s.ground(a, true)
	a.tidy()
	if !slices.ContainsFunc(a.citations, func(list *[]knowledge.Citation) bool { return len(*list) > 0 }) {
		return nil, errors.Join(errors.New("it cites no file that exists"), s.complain(dropped))
	}
	for a.maxWords > 0 && a.words() > a.maxWords {
		longest := slices.MaxFunc(a.lists, func(x, y *[]string) int { return len(*x) - len(*y) })
		if len(*longest) <= 1 {
			return nil, fmt.Errorf("it is far too long: cut it to under %d words", a.maxWords*5/6)
		}
		*longest = (*longest)[:len(*longest)-1]
	}
	return dropped, a.junk()
}

// ground lists what the answer names that does not exist, and with drop set removes it.
func (s *subject) ground(a answerParts, drop bool) []string {
	var missing []string
	for _, piece := range a.prose() {
		kept, absent := s.groundProse(*piece)
		if missing = append(missing, absent...); drop {
			*piece = kept
		}
	}
	for _, list := range a.citations {
		for i, citation := range *list {
			located, absent := s.locate(citation)
			if missing = append(missing, redact.Secrets(absent)); drop || absent == "" {
				(*list)[i] = located
			}
		}
	}
	return withoutRepeats(missing)
}

func (s *subject) complain(missing []string) error {
	if len(missing) == 0 {
		return nil
	}
	changed := s.Precedent.Evidence.Paths(knowledge.RoleSource)
	complaint, err := prompts.Render("distil_ungrounded", struct{ Missing, Changed []string }{missing, changed[:min(len(changed), 8)]})
	if err != nil {
		return agent.Fatal(err)
	}
	return errors.New(complaint)
}
