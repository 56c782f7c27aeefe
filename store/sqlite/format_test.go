package sqlite

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lingxi/knowledge"
	"lingxi/llm"
)

// testdata/format-1.db was written by the first release. It is never regenerated: a later format
// adds a sample of its own.
func TestTheFirstFormatOpensWhole(t *testing.T) {
	const distilled, drafted, reported = "841ee253d9d6", "ad7003c2bed1", "3e1bbbc4ecc0"
	ctx, dir := t.Context(), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "lingxi.db"), must(os.ReadFile("testdata/format-1.db")), 0o600); err != nil {
		t.Fatal(err)
	}
	store := must(Open(ctx, dir))
	defer store.Close()
	ledger := store.Ledger("shop")

	repo, record := must(store.Repositories(ctx))[0], must(store.Entry(ctx, "shop", distilled)).Record
	matches := must(store.Match(ctx, "shop", knowledge.Probe{
		Terms: []knowledge.Term{{Text: "basket", Weight: 1}}, Cutoff: knowledge.Everything(), Limit: 3,
	}))
	for what, holds := range map[string]bool{
		"counts":     repo.Precedents == 3 && repo.Fixes == 3 && repo.Distilled == 1,
		"landings":   must(ledger.Landing(ctx, repo.Head)).Position == 4,
		"knowledge":  record.Knowledge.FixPattern == "Handle the boundary where the input is first read.",
		"findings":   record.Findings.RootCause == "The code assumed that part0.py is never given an empty input.",
		"provenance": record.Studied.Model == "test/scripted",
		"draft":      must(ledger.Draft(ctx, drafted)).Findings.RootCause == record.Findings.RootCause,
		"failure":    must(ledger.Failures(ctx))[0].ID == drafted,
		"issue text": len(matches.Candidates) == 1 && matches.Candidates[0].ID == reported,
		"wanted":     slices.Equal(must(ledger.Wanted(ctx)), []string{reported}),
		"vector":     slices.Equal(must(ledger.Vectors(ctx, "test/words"))[0].Values, []float32{0.6, 0.8}),
		"spending":   must(store.Spending(ctx))[0].Usage == llm.Usage{Input: 900, Cached: 100, Output: 200},
	} {
		if !holds {
			t.Errorf("%s: not as stored", what)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
