package search

import "context"

// What fitting needs of a search.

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
