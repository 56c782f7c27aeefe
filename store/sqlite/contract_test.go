package sqlite_test

import (
	"errors"
	"testing"

	"lingxi/knowledge"
	"lingxi/store/sqlite"
	"lingxi/store/storetest"
)

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Subject {
		store, err := sqlite.Open(t.Context(), t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { store.Close() })
		return storetest.Subject{Catalog: store, Load: func(h storetest.History) {
			var vectors []sqlite.Vector
			for id, values := range h.Vectors {
				vectors = append(vectors, sqlite.Vector{ID: id, Values: values})
			}
			ctx, ledger := t.Context(), store.Ledger(h.Name)
			err := errors.Join(
				store.Register(ctx, knowledge.Repository{Name: h.Name, GitDir: h.Name}),
				ledger.Rewind(ctx, 0),
				ledger.Append(ctx, knowledge.Batch{Landings: h.Landings, Documents: h.Documents, Renames: h.Renames}),
				ledger.Add(ctx, sqlite.Additions{Records: h.Records, Orphans: h.Orphans}),
				ledger.SaveVectors(ctx, h.Embedder, vectors),
				ledger.Finish(ctx, h.Head()),
			)
			if err != nil {
				t.Fatal(err)
			}
		}}
	})
}
