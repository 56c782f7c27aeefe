package search_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"lingxi/knowledge"
	"lingxi/knowledge/mine"
	"lingxi/knowledge/search"
	"lingxi/store/sqlite"
)

// Mine a repository into a store, and search it.
func Example() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	if err := mineAndSearch(context.Background(), makeRepository(folder), filepath.Join(folder, "home")); err != nil {
		log.Print(err)
	}
	// Output: Fix rounding of the discount [cart.py]
}

func mineAndSearch(ctx context.Context, path, home string) error {
	store, err := sqlite.Open(ctx, home)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := store.Register(ctx, knowledge.Repository{Name: "shop", Source: path, GitDir: filepath.Join(path, ".git")}); err != nil {
		return err
	}
	if _, err := mine.History(ctx, path, "HEAD", store.Ledger("shop"), nil); err != nil {
		return err
	}

	result, err := search.Searcher{Catalog: store}.Search(ctx, search.Query{
		Repo: "shop", Text: "Discounts are rounded the wrong way", Cutoff: knowledge.Everything(),
	})
	for _, hit := range result.Precedents {
		fmt.Println(hit.Title, hit.Files)
	}
	return err
}

func makeRepository(folder string) string {
	script := exec.Command("sh", "-ec", `
		git init -q shop && cd shop
		commit() { git add . && git -c user.name=Test -c user.email=test@example.com commit -qm "$1"; }
		echo 'total = price - discount' > cart.py && commit 'Add a cart'
		echo 'total = price - round(discount)' > cart.py && commit 'Fix rounding of the discount'`)
	script.Dir, script.Env = folder, []string{"PATH=" + os.Getenv("PATH")}
	if out, err := script.CombinedOutput(); err != nil {
		log.Printf("%v: %s", err, out)
	}
	return filepath.Join(folder, "shop")
}
