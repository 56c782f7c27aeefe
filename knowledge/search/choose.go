package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"lingxi/knowledge"
)

// A contender is a candidate on its way to being a hit.
type contender struct {
	knowledge.Candidate
	// merit is how well it matches, apart from where its files rank. The best is near 1.
	merit  float64
	score  float64
	entry  *knowledge.Entry // read when first needed
	reason string           // a reranker's
}

// choose picks the hits, or none if the issue has nothing to do with this history.
func (r *run) choose(ctx context.Context, top int) ([]Hit, error) {
	hits := []Hit{}
	if !r.isRelated() && !r.hasDenseShortlist() {
		return hits, nil
	}
	contenders := r.contenders()
	if r.Reranker != nil || r.Judge != nil {
		var err error
		if contenders, err = r.rerank(ctx, contenders, top); err != nil {
			return nil, err
		}
	} else {
		contenders = r.diversify(contenders, top)
	}
	contenders, err := r.read(ctx, contenders[:min(len(contenders), top)])
	for _, c := range contenders {
		hits = append(hits, r.hit(c))
	}
	return hits, err
}

// hasDenseShortlist reports whether a judge will decide what is related.
func (r *run) hasDenseShortlist() bool {
	return r.Judge != nil && slices.ContainsFunc(r.matches.Candidates, isNear)
}

func (r *run) contenders() []contender {
	nearest := byMeaning(r.matches.Candidates)
	denseOnly := r.DenseOnly && len(nearest) > 0
	var contenders []contender
	for _, candidate := range r.matches.Candidates {
		var match float64
		if best := r.matches.Candidates[0].Score; best > 0 && !denseOnly {
			match = candidate.Score / best
		}
		rank := slices.IndexFunc(nearest, func(near knowledge.Candidate) bool { return near.ID == candidate.ID })
		if denseOnly && (rank < 0 || rank >= shortlist) {
			continue
		}
		if len(nearest) > 0 {
			match *= 0.75
		}
		if rank >= 0 {
			match += 0.25 * 10 / float64(10+rank)
		}
		contenders = append(contenders, contender{Candidate: candidate, merit: match * worth(candidate)})
	}
	return contenders
}

// worth is how much a precedent has to teach, whatever the issue.
func worth(candidate knowledge.Candidate) float64 {
	worth := math.Pow(float64(len(candidate.Paths)), -0.2) * math.Pow(1+float64(candidate.Age)/2000, -0.1)
	if len(candidate.Paths) > knowledge.FocusedFiles {
		worth *= 0.2
	}
	if candidate.Kind != knowledge.KindFix {
		worth *= 0.9
	}
	if !candidate.Distilled {
		worth *= 0.95
	}
	if candidate.Reverted {
		worth *= 0.6
	}
	return worth
}

// Once a hit covers a file, a second on it offers this share of a fresh angle.
const repeatShare = 0.05

// minMerit is the share of the best merit below which a contender is only noise.
const minMerit = 0.15

// diversify takes, again and again, the contender that best combines its own merit with the chance
// that the fix is in one of its files which no earlier one has covered.
func (r *run) diversify(contenders []contender, count int) []contender {
	chances := make(map[string]float64, len(r.files))
	for _, file := range r.files {
		chances[file.path] = file.chance
	}
	var bestMerit float64
	for _, c := range contenders {
		bestMerit = max(bestMerit, c.merit)
	}
	contenders = slices.DeleteFunc(slices.Clone(contenders), func(c contender) bool { return c.merit < minMerit*bestMerit })

	for done := range min(count, len(contenders)) {
		best := done
		for i := done; i < len(contenders); i++ {
			c := &contenders[i]
			chance := 0.001 // a precedent whose files are all gone may still teach something
			for _, path := range c.Paths[:min(len(c.Paths), knowledge.FocusedFiles)] {
				chance += chances[path]
			}
			if c.score = c.merit * math.Pow(min(chance, 1), 0.75); c.score > contenders[best].score {
				best = i
			}
		}
		contenders[done], contenders[best] = contenders[best], contenders[done]
		if len(contenders[done].Paths) <= knowledge.FocusedFiles {
			for _, path := range contenders[done].Paths {
				chances[path] *= repeatShare
			}
		}
	}
	return contenders[:min(count, len(contenders))]
}

// read fills in the entries, and drops any that a miner has removed since the index was built.
func (r *run) read(ctx context.Context, contenders []contender) ([]contender, error) {
	var kept []contender
	for _, c := range contenders {
		if c.entry == nil {
			entry, err := r.Catalog.Entry(ctx, r.query.Repo, c.ID)
			if errors.Is(err, knowledge.ErrNotFound) || entry.Orphaned || err == nil && entry.Precedent.Position != c.Position {
				continue
			} else if err != nil {
				return nil, err
			}
			entry.Precedent = entry.Precedent.AsOf(r.query.Cutoff)
			c.entry = &entry
		}
		kept = append(kept, c)
	}
	return kept, nil
}
