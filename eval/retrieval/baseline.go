package retrieval

import (
	"math"
	"slices"
	"strings"

	"lingxi/internal/git"
	"lingxi/internal/index"
	"lingxi/knowledge"
	"lingxi/knowledge/search"
)

// baseline is plain BM25 over commit messages: what `git log --grep` would be with ranking.
type baseline struct {
	entries  []knowledge.Entry
	postings index.Postings
}

func newBaseline(entries []knowledge.Entry, commits []git.Commit) *baseline {
	messages := make(map[string]string, len(commits))
	for _, commit := range commits {
		messages[commit.Hash] = commit.Message
	}
	documents, words := make([][]index.Key, len(entries)), 0
	for i, entry := range entries {
		documents[i] = plainKeys(messages[entry.Precedent.Commit])
		words += len(documents[i])
	}
	field := index.Field{Weight: 1, Saturation: 1.2, Slope: 0.75, Pivot: float32(math.Max(1, float64(words)/float64(len(entries)+1)))}
	var builder index.Builder
	for _, keys := range documents {
		builder.Add(field.Weigh(nil, keys))
	}
	return &baseline{entries, builder.Build()}
}

func plainKeys(text string) []index.Key {
	var keys []index.Key
	for word := range index.Words(strings.ToLower(text)) {
		keys = append(keys, index.KeyOf(word))
	}
	return keys
}

// search returns the best precedents, and as suspects their files in that order.
func (b *baseline) search(issue string, cutoff knowledge.Cutoff) (hits []search.Hit, suspects []string) {
	admitted, size := make([]bool, len(b.entries)), 0
	for i, entry := range b.entries {
		if admitted[i] = cutoff.Admits(entry.Precedent.Position); admitted[i] {
			size++
		}
	}
	keys := plainKeys(issue)
	slices.Sort(keys)
	scores := make([]float32, len(b.entries))
	for _, key := range slices.Compact(keys) {
		list := b.postings.List(key).Filter(admitted)
		list.AddTo(scores, index.IDF(list.Len(), size))
	}
	for _, i := range index.Top(scores, depth) {
		evidence := b.entries[i].Precedent.Evidence
		hit := search.Hit{Files: evidence.Paths(knowledge.RoleSource), Evidence: evidence}
		hits = append(hits, hit)
		for _, path := range hit.Files {
			if !slices.Contains(suspects, path) {
				suspects = append(suspects, path)
			}
		}
	}
	return hits, suspects
}
