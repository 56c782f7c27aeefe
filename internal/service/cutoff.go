package service

import (
	"context"

	"lingxi/knowledge"
)

// A vantage is the point in history from which a query looks back.
type vantage struct {
	cutoff knowledge.Cutoff
	commit string // whose code is searched
}

// vantageAt resolves a revision. With none, everything mined may be seen.
func (s *Service) vantageAt(ctx context.Context, repo knowledge.Repository, revision string) (vantage, error) {
	if revision == "" {
		return vantage{knowledge.Everything(), repo.Head}, nil
	}
	if s.ReadsShared() {
		return s.sharedVantageAt(ctx, repo, revision)
	}
	ledger := s.store.Ledger(repo.Name)
	// A full hash on the first-parent line needs no clone.
	if landing, err := ledger.Landing(ctx, revision); err == nil && landing.Mainline {
		return vantage{knowledge.Cutoff{Through: landing.Position}, landing.Commit}, nil
	}
	clone, err := s.OpenGit(ctx, repo)
	if err != nil {
		return vantage{}, err
	}
	commit, err := clone.Resolve(ctx, revision)
	if err != nil {
		return vantage{}, err
	}
	if landing, err := ledger.Landing(ctx, commit); err == nil && landing.Mainline {
		return vantage{knowledge.Cutoff{Through: landing.Position}, commit}, nil
	}

	ancestors, err := clone.Ancestors(ctx, commit)
	if err != nil {
		return vantage{}, err
	}
	landings, err := ledger.Landings(ctx)
	return vantage{cutoffOf(landings, ancestors), commit}, err
}

// cutoffOf admits exactly the landings that are among the ancestors.
func cutoffOf(landings []knowledge.Landing, ancestors []string) knowledge.Cutoff {
	isAncestor := make(map[string]bool, len(ancestors))
	for _, commit := range ancestors {
		isAncestor[commit] = true
	}
	var cutoff knowledge.Cutoff
	for _, landing := range landings {
		switch {
		case !isAncestor[landing.Commit]:
		case landing.Position == cutoff.Through+1:
			cutoff.Through++
		default:
			cutoff.Also = append(cutoff.Also, landing.Position)
		}
	}
	return cutoff
}
