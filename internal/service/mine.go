package service

import (
	"cmp"
	"context"
	"errors"

	"lingxi/internal/git"
	"lingxi/knowledge"
	"lingxi/knowledge/mine"
)

// A MineRequest asks for a repository's history to be read and indexed. No chat model is used.
type MineRequest struct {
	// Repo is a path, a git URL or the name of something mined.
	Repo string
	// Revision is where the history ends, HEAD by default.
	Revision string
	// Progress, unless nil, hears how far each stage has come. A total of 0 is unknown.
	Progress func(stage string, done, total int)
	// BeforeIndexing and AfterIndexing, unless nil, run while this is still the only miner.
	BeforeIndexing, AfterIndexing func(context.Context, knowledge.Repository) error
}

// A MineReport says what mining did, and how the repository stands after it.
type MineReport struct {
	RepositoryStatus
	// Read is how many commits were new, and Rewound how many had left the history.
	Read     int      `json:"read"`
	Rewound  int      `json:"rewound"`
	Embedded int      `json:"embedded"`
	Warnings []string `json:"warnings"`
}

// Mine brings a repository's precedents and indexes up to date. If another miner has the
// repository, the error is knowledge.ErrBusy.
func (s *Service) Mine(ctx context.Context, request MineRequest) (MineReport, error) {
	if request.Progress == nil {
		request.Progress = func(string, int, int) {}
	}
	embedder, err := s.Embedder(ctx)
	if err != nil {
		return MineReport{}, err
	}
	repo, unlock, err := s.claim(ctx, request)
	if err != nil {
		return MineReport{}, err
	}
	defer unlock()

	ledger, place := s.store.Ledger(repo.Name), repo.Source
	if git.IsURL(place) {
		place = repo.GitDir
	}
	survey, err := mine.History(ctx, place, cmp.Or(request.Revision, "HEAD"), ledger,
		func(done, total int) { request.Progress("Reading history", done, total) })
	if err != nil {
		return MineReport{}, err
	}
	report := MineReport{Read: survey.Read, Rewound: survey.Rewound, Warnings: append([]string{}, survey.Warnings...)}
	repo.Head = survey.Head
	if err := runHook(ctx, request.BeforeIndexing, repo); err != nil {
		return report, err
	}

	request.Progress("Indexing", 0, 0)
	if _, err := s.snapshotAt(ctx, repo, repo.Head); err != nil {
		report.Warnings = append(report.Warnings, "suspects will come from history alone: "+err.Error())
	}
	if err := ledger.Index(ctx); err != nil {
		return report, err
	}
	if err := ledger.Finish(ctx, repo.Head); err != nil {
		return report, err
	}

	// Whatever these two add before they fail is worth indexing.
	err = runHook(ctx, request.AfterIndexing, repo)
	if embedder != nil && err == nil {
		report.Embedded, err = s.embed(ctx, repo.Name, embedder, request.Progress)
	}
	if err = cmp.Or(err, ledger.Index(ctx)); ctx.Err() != nil {
		return report, ctx.Err()
	}
	status, statusErr := s.statusOf(ctx, repo.Name)
	report.RepositoryStatus = status
	return report, errors.Join(err, statusErr)
}

func runHook(ctx context.Context, hook func(context.Context, knowledge.Repository) error, repo knowledge.Repository) error {
	if hook == nil {
		return nil
	}
	return hook(ctx, repo)
}

// claim fetches the repository if it is remote, registers it, and becomes its only miner.
func (s *Service) claim(ctx context.Context, request MineRequest) (repo knowledge.Repository, unlock func(), err error) {
	if repo, err = s.identify(ctx, request.Repo); err != nil {
		return repo, nil, err
	}
	if unlock, err = s.store.Ledger(repo.Name).Lock(ctx); err != nil {
		return repo, nil, err
	}
	if err = s.admit(ctx, repo, request); err != nil {
		unlock()
		return repo, nil, err
	}
	return repo, unlock, nil
}

// admit registers a repository once it is known to have the revision wanted.
func (s *Service) admit(ctx context.Context, repo knowledge.Repository, request MineRequest) error {
	if remote := repo.Source; git.IsURL(remote) {
		if git.IsURL(request.Repo) {
			remote = request.Repo // it may carry credentials, which are not stored
		}
		request.Progress("Fetching", 0, 0)
		if err := git.Mirror(ctx, remote, repo.GitDir); err != nil {
			return err
		}
	}
	clone, err := s.OpenGit(ctx, repo)
	if err != nil {
		return err
	}
	if _, err := clone.Resolve(ctx, cmp.Or(request.Revision, "HEAD")); err != nil {
		return err
	}
	return s.store.Register(ctx, repo)
}
