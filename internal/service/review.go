package service

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"sync"

	"lingxi/internal/git"
	"lingxi/internal/review"
	"lingxi/knowledge"
	"lingxi/knowledge/search"
)

// reviewShortlist is how many hits are looked through for precedents that have a checklist.
const reviewShortlist = 10

// A ReviewRequest is a diff to hold against history.
type ReviewRequest struct {
	Diff string `json:"diff" jsonschema_description:"A unified diff, as git diff writes it"`
	Repo string `json:"repo,omitempty" jsonschema_description:"The name of a mined repository; needless when there is only one"`
	Base string `json:"base,omitempty" jsonschema_description:"The revision that the diff applies to: only its ancestors are seen"`

	// WorkTree, a folder, takes the place of Diff: its changes since Base, or else HEAD, are reviewed.
	WorkTree string `json:"-"`
}

// Review holds a diff against history. It uses no model.
func (s *Service) Review(ctx context.Context, request ReviewRequest) (review.Report, error) {
	repo, history, err := s.historyOf(ctx, request.Repo)
	if err != nil {
		return review.Report{}, err
	}
	changes, err := review.Parse(request.Diff)
	if request.WorkTree != "" {
		changes, request.Base, err = review.WorkingChanges(ctx, request.WorkTree, cmp.Or(request.Base, "HEAD"))
	}
	if err != nil {
		return review.Report{}, err
	}
	at, err := s.vantageAt(ctx, repo, request.Base)
	if err != nil {
		return review.Report{}, err
	}
	reviewer := review.Reviewer{History: history, Cutoff: at.cutoff}
	if clone, err := s.OpenGit(ctx, repo); err == nil { // the report says so if there is none
		defer clone.Close()
		reviewer.Clone = clone
	}
	reviewer.Exists = existsAt(ctx, reviewer.Clone, at.commit)
	report, err := reviewer.Review(ctx, changes)
	if err != nil {
		return report, err
	}
	report.Repo = repo.Name
	for i, fix := range report.Fixes {
		if entry, err := s.catalog.Entry(ctx, repo.Name, fix.ID); err == nil { // it is named without its checklist otherwise
			report.Fixes[i].Past = review.PastOf(entry)
		}
	}
	return report, s.addClosest(ctx, &report, changes, at.cutoff)
}

// addClosest adds the likest precedents in the same files, those with a checklist first.
func (s *Service) addClosest(ctx context.Context, report *review.Report, changes []review.Change, cutoff knowledge.Cutoff) error {
	query := search.Query{Repo: report.Repo, Text: review.Query(changes), Cutoff: cutoff, Top: reviewShortlist}
	if query.Text == "" {
		return nil
	}
	result, err := search.Searcher{Catalog: s.catalog}.Search(ctx, query)
	var distilled, rest []review.Past
	for _, hit := range result.Precedents {
		sharesFile := slices.ContainsFunc(changes, func(c review.Change) bool { return slices.Contains(hit.Files, c.Path) })
		switch {
		case !sharesFile || hit.Reverted || slices.ContainsFunc(report.Fixes, func(o review.Overlap) bool { return o.ID == hit.ID }):
		case hit.Knowledge != nil:
			distilled = append(distilled, review.PastOf(hit.Entry))
		default:
			rest = append(rest, review.PastOf(hit.Entry))
		}
	}
	closest := slices.Concat(distilled, rest)
	report.Closest = append(report.Closest, closest[:min(len(closest), search.DefaultTop)]...)
	return err
}

// BacktestReview replays a repository's latest changes through review.
func (s *Service) BacktestReview(ctx context.Context, name string, changes int, progress func(done, total int)) (review.Backtest, error) {
	repo, history, err := s.historyOf(ctx, name)
	if err != nil {
		return review.Backtest{}, err
	}
	clone, err := s.OpenGit(ctx, repo)
	if err != nil {
		return review.Backtest{}, err
	}
	defer clone.Close()
	result, err := history.Backtest(ctx, clone, changes, progress)
	result.Repo = repo.Name
	return result, err
}

// Hotspots says where a repository's fixes cluster, and how many of them are distilled.
func (s *Service) Hotspots(ctx context.Context, name string) (review.Hotspots, error) {
	repo, history, err := s.historyOf(ctx, name)
	if err != nil {
		return review.Hotspots{}, err
	}
	clone, err := s.OpenGit(ctx, repo)
	if err == nil {
		defer clone.Close()
	}
	return history.Hotspots(existsAt(ctx, clone, repo.Head)), nil
}

// existsAt tells which files a commit has. Where that cannot be read, all are taken to exist.
func existsAt(ctx context.Context, clone *git.Repo, commit string) func(string) bool {
	if clone != nil {
		if snapshot, err := clone.Snapshot(ctx, commit); err == nil {
			return func(path string) bool {
				_, err := fs.Stat(snapshot, path)
				return err == nil
			}
		}
	}
	return func(string) bool { return true }
}

// historyCache keeps each repository's review.History until it is mined or distilled further.
type historyCache struct {
	byName sync.Map // to *cachedHistory
}

type cachedHistory struct {
	mu      sync.Mutex
	stamp   knowledge.Repository
	history *review.History
}

func (s *Service) historyOf(ctx context.Context, name string) (knowledge.Repository, *review.History, error) {
	repo, err := s.Repository(ctx, name)
	if err != nil {
		return repo, nil, err
	}
	if repo.Head == "" {
		return repo, nil, knowledge.Errorf(knowledge.ErrUnavailable, "the first mining of %s has not finished", repo.Name)
	}
	slot, _ := s.histories.byName.LoadOrStore(repo.Name, new(cachedHistory))
	cached := slot.(*cachedHistory)
	cached.mu.Lock()
	defer cached.mu.Unlock()
	if cached.stamp != repo {
		entries, err := s.catalog.Entries(ctx, repo.Name, knowledge.Filter{})
		if err != nil {
			return repo, nil, err
		}
		renames, err := s.store.Ledger(repo.Name).Renames(ctx)
		if err != nil {
			return repo, nil, err
		}
		cached.stamp, cached.history = repo, review.NewHistory(entries, renames)
	}
	return repo, cached.history, nil
}
