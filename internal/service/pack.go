package service

import (
	"context"
	"slices"

	"lingxi/internal/pack"
	"lingxi/knowledge"
)

// Export packs what this home holds of a repository, oldest first: all of it, or only what was distilled.
func (s *Service) Export(ctx context.Context, repo knowledge.Repository, onlyDistilled bool) (pack.Pack, error) {
	ledger := s.store.Ledger(repo.Name)
	all, err := ledger.All(ctx)
	if err != nil {
		return pack.Pack{}, err
	}
	drafts, err := ledger.Drafts(ctx)
	if err != nil {
		return pack.Pack{}, err
	}
	packed := pack.Pack{Repository: repo.Name, Head: repo.Head}
	for _, stored := range all {
		item := pack.Item{Entry: knowledge.Entry{Precedent: stored.Precedent, Record: stored.Record, Orphaned: stored.Orphaned}, Draft: drafts[stored.ID]}
		if stored.Learned {
			item.SourceWords, item.TestWords = stored.SourceWords, stored.TestWords
		}
		if stored.Record != nil || !onlyDistilled {
			packed.Items = append(packed.Items, item)
		}
	}
	return packed, nil
}

// An ImportRequest asks for a pack to be merged into a repository's knowledge.
type ImportRequest struct {
	Pack pack.Pack
	// Repo and Progress are as in a MineRequest: the repository's history is brought up to date first.
	Repo     string
	Progress func(stage string, done, total int)
	// Replace prefers the pack's record or issue text to a different one that is here.
	Replace bool
}

// Import merges a pack, whole or not at all. Importing it again changes nothing.
func (s *Service) Import(ctx context.Context, request ImportRequest) (report MergeReport, err error) {
	mining := s.newMining(MineRequest{Repo: request.Repo, Progress: request.Progress})
	err = mining.run(ctx, func(ctx context.Context) error {
		m, err := s.newMerge(ctx, mining.repo.Name, request.Pack.Head)
		if err != nil {
			return err
		}
		if items := request.Pack.Items; len(items) > 0 && !m.sameLine && !slices.ContainsFunc(items, m.hasLanded) {
			return knowledge.Errorf(knowledge.ErrInvalid, "the pack is of %q, and none of its changes is in the history of %s: "+
				"name the right clone with --repo, or fetch more of this one", request.Pack.Repository, mining.repo.Name)
		}
		m.prefers = func(_, _ *knowledge.Record) bool { return request.Replace }
		m.replacesText = request.Replace
		report, err = m.apply(ctx, request.Pack.Items)
		return err
	})
	return report, err
}
