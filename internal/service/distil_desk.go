package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"lingxi/internal/git"
	"lingxi/knowledge"
	"lingxi/knowledge/mine"
	"lingxi/llm"
	"lingxi/store/sqlite"
)

const lockPollInterval = 100 * time.Millisecond

var errNoClone = errors.New("no clone")

// A distilDesk is what distilling one repository needs: its clone, its ledger and a distiller.
type distilDesk struct {
	service   *Service
	repo      knowledge.Repository
	clone     *git.Repo
	ledger    sqlite.Ledger
	distiller mine.Distiller
}

// openDesk prepares to distil a repository that was mined on this machine. The model may be nil.
func (s *Service) openDesk(ctx context.Context, repoName string, model llm.Model) (*distilDesk, error) {
	repo, err := s.minedHere(ctx, repoName)
	if err != nil {
		return nil, err
	}
	clone, err := s.OpenGit(ctx, repo)
	if errors.Is(err, knowledge.ErrNotFound) {
		return nil, knowledge.Errorf(errNoClone, "%w", err)
	}
	if err != nil {
		return nil, err
	}
	ledger := s.store.Ledger(repo.Name)
	distiller := mine.Distiller{Model: model, Notebook: ledger, Trajectories: filepath.Join(s.settings.Home, "trajectories")}
	return &distilDesk{service: s, repo: repo, clone: clone, ledger: ledger, distiller: distiller}, nil
}

// minedHere prefers this machine's own entry for a repository to a shared catalog's, which has no clone.
func (s *Service) minedHere(ctx context.Context, name string) (knowledge.Repository, error) {
	local, err := s.store.Repositories(ctx)
	if err != nil {
		return knowledge.Repository{}, err
	}
	if i := slices.IndexFunc(local, func(repo knowledge.Repository) bool {
		return repo.Name == name || name == "" && len(local) == 1
	}); i >= 0 {
		return local[i], nil
	}
	return s.Repository(ctx, name)
}

func (d *distilDesk) close() { _ = d.clone.Close() } // it was only read

func (d *distilDesk) entry(ctx context.Context, id string) (knowledge.Entry, error) {
	return d.service.store.Entry(ctx, d.repo.Name, id)
}

func (d *distilDesk) caseOf(ctx context.Context, precedent knowledge.Precedent) (mine.Case, error) {
	patch, err := d.service.Patch(ctx, d.repo, knowledge.Entry{Precedent: precedent})
	if err != nil {
		return mine.Case{}, err
	}
	snapshot, err := d.clone.Snapshot(ctx, precedent.Base)
	return mine.Case{Precedent: precedent, Snapshot: snapshot, Patch: patch}, err
}

// distilOnce distils a precedent unless someone else has meanwhile. While another goroutine or
// process is at it, it waits for their record rather than pay for a second.
func (d *distilDesk) distilOnce(ctx context.Context, id string) (knowledge.Record, error) {
	folder := filepath.Join(d.service.settings.Home, "distilling")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return knowledge.Record{}, err
	}
	lock := flock.New(filepath.Join(folder, id+".lock"))
	if _, err := lock.TryLockContext(ctx, lockPollInterval); err != nil {
		return knowledge.Record{}, err
	}
	defer lock.Close()
	record, err := d.distilIfNeeded(ctx, id)
	if err == nil {
		_ = os.Remove(lock.Path()) // safe now: whoever gets a lock after this finds the record
	}
	return record, err
}

func (d *distilDesk) distilIfNeeded(ctx context.Context, id string) (knowledge.Record, error) {
	entry, err := d.entry(ctx, id)
	switch {
	case errors.Is(err, knowledge.ErrNotFound):
		return knowledge.Record{}, knowledge.Errorf(mine.ErrNotDistilled, "%w", err) // only a shared catalog has it
	case err != nil:
		return knowledge.Record{}, err
	case entry.Record != nil && !d.needsRecord(entry):
		return *entry.Record, nil
	}
	subject, err := d.caseOf(ctx, entry.Precedent)
	if err != nil {
		return knowledge.Record{}, d.distiller.Fail(ctx, id, "reading it from git", err)
	}
	return d.distiller.Distil(ctx, subject)
}
