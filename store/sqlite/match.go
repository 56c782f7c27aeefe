package sqlite

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"lingxi/internal/index"
	"lingxi/knowledge"
)

// indexCache is one repository's index in memory.
type indexCache struct {
	mu      sync.Mutex
	history *index.History
	stamp   fileStamp           // of the file that history was read from
	vectors map[string][]Vector // by embedder
}

type fileStamp struct{ modified, size int64 }

// Match implements knowledge.Catalog. While a miner is at work, it answers from the last index
// that was finished.
func (s *Store) Match(ctx context.Context, repo string, probe knowledge.Probe) (knowledge.Matches, error) {
	ledger, cache := s.Ledger(repo), s.cacheOf(repo)
	cache.mu.Lock()
	var vectors []Vector
	err := ledger.refresh(ctx, cache, false)
	if err == nil && probe.Vector != nil {
		vectors, err = ledger.cachedVectors(ctx, cache, probe.Embedder)
	}
	history := cache.history
	cache.mu.Unlock()
	if err != nil {
		return knowledge.Matches{}, err
	}
	near, err := neighbours(vectors, probe.Vector)
	if err != nil {
		return knowledge.Matches{}, err
	}
	return history.Match(probe, near), nil
}

// Index brings the search index up to date, so that no search has to.
func (l Ledger) Index(ctx context.Context) error {
	cache := l.store.cacheOf(l.repo)
	cache.mu.Lock()
	defer cache.mu.Unlock()
	return l.refresh(ctx, cache, true)
}

func (s *Store) cacheOf(repo string) *indexCache {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.indexes[repo] == nil {
		s.indexes[repo] = &indexCache{}
	}
	return s.indexes[repo]
}

// refresh makes the cache current: from the index file if that will do, or else by building one.
func (l Ledger) refresh(ctx context.Context, cache *indexCache, asMiner bool) error {
	generation, err := l.generation(ctx)
	if err != nil {
		return err
	}
	isCurrent := func() bool { return cache.history != nil && cache.history.Generation == generation }
	if isCurrent() {
		return nil
	}
	path := filepath.Join(l.store.dir, "index", url.PathEscape(l.repo), "history")
	if stamp := stampOf(path); stamp != cache.stamp {
		if history, err := index.Load[index.History](path); err == nil {
			cache.history, cache.stamp, cache.vectors = history, stamp, nil
		}
	}
	if isCurrent() || cache.history != nil && !asMiner && l.isBeingMined() {
		return nil
	}

	history, err := l.buildIndex(ctx)
	if err != nil {
		return err
	}
	history.Generation = generation
	cache.history, cache.vectors = history, nil
	// A search can do without the file, as it must on a full disk.
	if err := index.Save(path, history); err != nil && asMiner {
		return err
	}
	cache.stamp = stampOf(path)
	return nil
}

func stampOf(path string) fileStamp {
	info, err := os.Stat(path)
	if err != nil {
		return fileStamp{}
	}
	return fileStamp{info.ModTime().UnixNano(), info.Size()}
}

func (l Ledger) buildIndex(ctx context.Context) (*index.History, error) {
	all, err := l.All(ctx)
	if err != nil {
		return nil, err
	}
	renames, err := l.Renames(ctx)
	if err != nil {
		return nil, err
	}
	documents, records := make([]knowledge.Document, 0, len(all)), map[string]*knowledge.Record{}
	for _, stored := range all {
		if !stored.Orphaned {
			documents, records[stored.ID] = append(documents, stored.Document), stored.Record
		}
	}
	return index.BuildHistory(documents, records, renames), nil
}

func (l Ledger) cachedVectors(ctx context.Context, cache *indexCache, embedder string) ([]Vector, error) {
	vectors, ok := cache.vectors[embedder]
	if !ok {
		var err error
		if vectors, err = l.Vectors(ctx, embedder); err != nil {
			return nil, err
		}
		cache.vectors = map[string][]Vector{embedder: vectors}
	}
	return vectors, nil
}
