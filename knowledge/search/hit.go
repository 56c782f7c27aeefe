package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lingxi/internal/index"
	"lingxi/knowledge"
)

const (
	maxReasons     = 3
	wordsPerReason = 4
)

// A Drift is a cited file or symbol that is no longer where a precedent had it.
type Drift struct {
	Path   string `json:"path"`
	Symbol string `json:"symbol,omitempty"`
	// Now is where it is in the queried snapshot, or "" if it is gone.
	Now string `json:"now,omitempty"`
}

// String words the drift for a reader.
func (d Drift) String() string {
	switch {
	case d.Symbol == "" && d.Now == "":
		return d.Path + " no longer exists"
	case d.Symbol == "":
		return d.Path + " has moved to " + d.Now
	case d.Now == "":
		return d.Symbol + " is no longer in " + d.Path
	}
	return d.Symbol + " has moved to " + d.Now
}

func (r *run) hit(c contender) Hit {
	p := c.entry.Precedent
	hit := Hit{
		ID: p.ID, Commit: p.Commit, Base: p.Base, Title: p.Title, Files: c.Paths, Score: rounded(c.score), Why: r.why(c),
		Kind: p.Kind, Date: p.Date, Links: p.Links, Evidence: p.Evidence, Reverted: p.Reverted(), Learned: p.Learned,
	}
	hit.SetEntry(*c.entry, r.query.Snapshot)
	return hit
}

// SetEntry gives a hit its entry, as when it has just been distilled, and checks what that cites
// against a snapshot, which may be nil.
func (h *Hit) SetEntry(entry knowledge.Entry, snapshot *Snapshot) {
	h.Entry, h.Knowledge, h.Drift = entry, nil, nil
	renamed := map[string]string{}
	var cited []knowledge.Citation
	for i, path := range entry.Precedent.Evidence.Paths(knowledge.RoleSource) {
		if i < len(h.Files) {
			renamed[path] = h.Files[i]
		}
		cited = append(cited, knowledge.Citation{Path: path})
	}
	if entry.Record != nil {
		h.Knowledge = &entry.Record.Knowledge
		cited = append(cited, h.Knowledge.Involved...)
	}
	for _, citation := range cited {
		drift, drifted := driftOf(citation, cmp.Or(renamed[citation.Path], citation.Path), snapshot)
		if drifted && !slices.Contains(h.Drift, drift) {
			h.Drift = append(h.Drift, drift)
		}
	}
}

func driftOf(cited knowledge.Citation, now string, snapshot *Snapshot) (Drift, bool) {
	if snapshot == nil {
		return Drift{Path: cited.Path, Now: now}, now != cited.Path
	}
	exists := snapshot.hasFile(now)
	if cited.Symbol != "" && (!exists || snapshot.lacks(now, cited.Symbol)) {
		return Drift{Path: cited.Path, Symbol: cited.Symbol, Now: snapshot.homeOf(cited.Symbol)}, true
	}
	if !exists {
		return Drift{Path: cited.Path}, true
	}
	return Drift{Path: cited.Path, Now: now}, now != cited.Path
}

// homeOf returns the one file that defines a symbol, or "".
func (s *Snapshot) homeOf(symbol string) string {
	s.derive()
	if definitions := s.defined[symbol[strings.LastIndexAny(symbol, ".:#")+1:]]; len(definitions) == 1 {
		return s.stored.Files[s.stored.Passages[definitions[0]].File].Path
	}
	return ""
}

// why gives the reasons for a hit: the rarest words in each part of it, and its likeliest file.
func (r *run) why(c contender) []string {
	var reasons []string
	if c.reason != "" {
		reasons = append(reasons, c.reason)
	}
	reasons = append(reasons, r.sharedWords(*c.entry)...)
	if len(reasons) == 0 && c.Score > 0 {
		reasons = append(reasons, "its changed lines share words with the issue")
	}
	if isNear(c.Candidate) {
		reasons = append(reasons, fmt.Sprintf("close in meaning (cosine %.2f)", c.Similarity))
	}
	for rank, file := range r.files[:min(len(r.files), maxSuspects)] {
		if slices.Contains(c.Paths, file.path) {
			return append(reasons, fmt.Sprintf("changed suspect %d, %s", rank+1, file.path))
		}
	}
	return reasons
}

func (r *run) sharedWords(entry knowledge.Entry) []string {
	byRarity := make([]int, len(r.clues.terms))
	for i := range byRarity {
		byRarity[i] = i
	}
	worth := make([]float64, len(r.clues.terms))
	for i, term := range r.clues.terms {
		worth[i] = term.Weight * index.IDF(r.matches.Frequency[i], r.matches.Size)
	}
	slices.SortStableFunc(byRarity, func(x, y int) int { return cmp.Compare(worth[y], worth[x]) })

	var reasons, told []string
	var analyser index.Analyser
	for _, passage := range index.Passages(knowledge.Document{Precedent: entry.Precedent}, entry.Record) {
		keys := analyser.Append(nil, passage.Text)
		var words []string
		for _, i := range byRarity {
			term := r.clues.terms[i].Text
			if word := r.clues.spelling[term]; len(words) < wordsPerReason && !slices.Contains(told, word) && slices.Contains(keys, index.KeyOf(term)) {
				words, told = append(words, word), append(told, word)
			}
		}
		if len(words) > 0 && len(reasons) < maxReasons {
			reasons = append(reasons, fmt.Sprintf("in its %s: %s", passage.Field.Name, strings.Join(words, ", ")))
		}
	}
	return reasons
}
