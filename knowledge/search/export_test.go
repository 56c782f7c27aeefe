package search

import (
	"context"

	"lingxi/internal/text"
	"lingxi/knowledge"
)

// What fitting and benchmarks need of a search.

const FeatureCount = int(featureCount)

// Features lists the files that a query puts in the running, with their features.
func (s Searcher) Features(ctx context.Context, query Query) (paths []string, values [][FeatureCount]float64, err error) {
	r, err := s.start(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range r.files {
		paths, values = append(paths, file.path), append(values, file.features)
	}
	return paths, values, nil
}

// Candidates is the candidate stage alone: from an issue's text to the best precedents by its terms.
func (s Searcher) Candidates(ctx context.Context, repo, issue string) (knowledge.Matches, error) {
	terms := readVocabulary(text.FirstLine(issue), issue).terms
	return s.Catalog.Match(ctx, repo, knowledge.Probe{Terms: terms, Cutoff: knowledge.Everything(), Limit: matchLimit})
}
