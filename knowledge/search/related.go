package search

import (
	"math"
	"slices"
	"unicode/utf8"

	"lingxi/internal/index"
	"lingxi/knowledge"
)

// The strength of match below which a history has nothing to say. A long history matches almost
// anything a little, so it must match more; and only in a long one is an unknown word surprising.
const (
	minStrengthShort = 0.35
	minStrengthLong  = 1.35
	longHistory      = 2000
	shortIssue       = 30 // terms
)

// The cosine that the nearest precedent needs in order to count with no words in common, and its
// lead over the furthest of the candidates, since some embedders find everything close.
const (
	minSimilarity = 0.5
	minLead       = 0.15
)

// isRelated reports whether the issue has anything to do with this history.
func (r *run) isRelated() bool {
	if len(r.matches.Candidates) == 0 {
		return false
	}
	if nearest := byMeaning(r.matches.Candidates); len(nearest) > 0 && nearest[0].Similarity >= minSimilarity &&
		nearest[0].Similarity-nearest[len(nearest)-1].Similarity >= minLead {
		return true
	}
	length := min(math.Log(float64(r.matches.Size))/math.Log(longHistory), 1)
	needed := minStrengthShort + length*(minStrengthLong-minStrengthShort)
	strength, known := r.strength()
	if r.namesTheCode() {
		return strength >= needed/2
	}
	// Test data and messages hold all sorts of words, so the code is asked too. It cannot veto a
	// strong match: an old problem's words may never have been in it.
	inCode := 1.0
	if r.code != nil {
		inCode = min(max(r.code.strength, 0.5), 1.5)
	}
	return strength*math.Pow(known*inCode, length) >= needed
}

// strength is the best score over the length of the query's vector. Known is the share of the
// query that the history has words for.
func (r *run) strength() (strength, known float64) {
	isForeign := func(term knowledge.Term) bool { return term.Text[0] >= utf8.RuneSelf }
	// Text in a script that the history never uses says nothing either way.
	sharesScript := false
	for i, term := range r.clues.terms {
		sharesScript = sharesScript || isForeign(term) && r.matches.Frequency[i] > 0
	}
	var squares, total float64
	for i, term := range r.clues.terms {
		if isForeign(term) && !sharesScript {
			continue
		}
		if isForeign(term) && r.matches.Frequency[i] == 0 {
			term.Weight /= 2 // about half of all pairs of characters straddle two words
		}
		worth := term.Weight * index.IDF(r.matches.Frequency[i], r.matches.Size)
		squares, total = squares+worth*worth, total+term.Weight
		if r.matches.Frequency[i] > 0 {
			known += term.Weight
		}
	}
	if total == 0 {
		return 0, 0
	}
	return r.matches.Candidates[0].Score / math.Sqrt(squares), known / total
}

// namesTheCode reports whether the issue unmistakably names one of the leading suspects.
func (r *run) namesTheCode() bool {
	return slices.ContainsFunc(r.files[:min(len(r.files), DefaultTop)], func(file rankedFile) bool {
		f := &file.features
		// A long issue hits on some definition's name by chance.
		return max(f[pathNamed], f[moduleNamed], f[memberDefined], f[inTrace]) >= 1 || f[nameDefined] >= 1 && len(r.clues.terms) <= shortIssue
	})
}
