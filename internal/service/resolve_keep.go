package service

import (
	"context"
	"errors"
	"fmt"

	"lingxi/internal/git"
	"lingxi/knowledge"
	"lingxi/knowledge/mine"
	"lingxi/resolve"
	"lingxi/store/sqlite"
)

// RunTree returns the working tree that a run's patch is for. A bare repository has none.
func (s *Service) RunTree(ctx context.Context, id string) (string, error) {
	saved, err := s.findRun(id)
	if err != nil {
		return "", err
	}
	tree, err := git.WorkTree(ctx, saved.Source)
	if err != nil {
		return "", knowledge.Errorf(knowledge.ErrInvalid, "%s has no working tree to apply a patch to", saved.Repo)
	}
	return tree, nil
}

// Apply changes the working tree by a run's patch: wholly, or not at all.
func (s *Service) Apply(ctx context.Context, id string) error {
	run, err := s.Run(id)
	if err != nil {
		return err
	}
	tree, err := s.RunTree(ctx, run.ID)
	if err != nil {
		return err
	}
	if run.Patch == "" {
		return knowledge.Errorf(knowledge.ErrInvalid, "run %s has no patch", run.ID)
	}
	repo, err := git.Open(ctx, tree)
	if err = errors.Join(err, s.saveDeliverables(run)); err != nil {
		return err
	}
	defer repo.Close()
	patch := s.runFile(run.ID, RunPatchFile)
	if _, err := repo.Run(ctx, "-C", tree, "--work-tree", tree, "apply", "--whitespace=nowarn", "--", patch); err != nil {
		return fmt.Errorf("the patch does not fit the working tree, which is unchanged; it is in %s: %w", patch, err)
	}
	return nil
}

// Learn keeps a verified run as a precedent, with its dead ends as pitfalls, and returns its id.
func (s *Service) Learn(ctx context.Context, id string) (string, error) {
	saved, err := s.findRun(id)
	switch {
	case err != nil || saved.Learned != "":
		return saved.Learned, err
	case saved.Outcome != resolve.Verified:
		return "", knowledge.Errorf(knowledge.ErrInvalid, "run %s is not verified", saved.ID)
	}
	document, err := mine.Learned(saved.Title(), saved.Issue, saved.Base, saved.Patch)
	if err != nil {
		return "", err
	}
	repo, position, err := s.positionOfBase(ctx, saved)
	if err != nil {
		return "", err
	}
	document.Position = position
	cast, err := s.castRoles(ctx, &Run{RunRequest: RunRequest{AnalyzeOnly: true}, Models: saved.Models})
	if err != nil {
		return "", err
	}
	desk, err := s.openDesk(ctx, repo.Name, cast.Analyst)
	if err != nil {
		return "", err
	}
	defer desk.close()
	subject := mine.Case{Precedent: document.Precedent, Patch: saved.Patch}
	if subject.Snapshot, err = desk.clone.Snapshot(ctx, saved.Base); err != nil {
		return "", err
	}
	record, err := desk.distiller.Distil(ctx, subject)
	if err != nil {
		return "", err
	}
	record.Pitfalls = saved.Pitfalls
	learned := sqlite.Additions{Learned: []knowledge.Document{document}, Records: map[string]*knowledge.Record{document.ID: &record}}
	if err := desk.ledger.Add(ctx, learned); err != nil {
		return "", err
	}
	saved.Learned = document.ID
	return saved.Learned, errors.Join(s.saveRun(saved), desk.ledger.Index(ctx))
}

// positionOfBase places a run in its repository's history, mining that first if it has not been.
// The last landing among the base's ancestors is the earliest point from which the run may be seen.
func (s *Service) positionOfBase(ctx context.Context, saved savedRun) (repo knowledge.Repository, position int, err error) {
	repo, err = s.minedHere(ctx, saved.Repo)
	if err == nil {
		_, err = s.store.Ledger(repo.Name).Landing(ctx, saved.Base)
	}
	if errors.Is(err, knowledge.ErrNotFound) {
		var report MineReport
		if report, err = s.Mine(ctx, MineRequest{Repo: saved.Source}); err == nil {
			repo, err = s.minedHere(ctx, report.Name)
		}
	}
	if err != nil {
		return repo, 0, err
	}
	at, err := s.vantageAt(ctx, repo, saved.Base)
	position = at.cutoff.Through
	for _, also := range at.cutoff.Also {
		position = max(position, also)
	}
	return repo, max(position, 1), err
}
