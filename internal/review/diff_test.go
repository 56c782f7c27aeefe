package review_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lingxi/internal/review"
	"lingxi/knowledge"
)

const (
	hunk   = "@@ -1,3 +1,3 @@ def total():\n one\n\n-two\n+three\n"
	gitted = "diff --git a/src/my cart.py b/src/my cart.py\nindex 1111111..2222222 100644\n--- a/src/my cart.py\t\n+++ b/src/my cart.py\t\n" + hunk
)

func TestEverySpellingOfADiffIsTheSame(t *testing.T) {
	want := []review.Change{{Path: "src/my cart.py", NewPath: "src/my cart.py",
		Added: []string{"three"}, Removed: []string{"two"}, Context: []string{"def total():", "one", ""}}}
	for name, diff := range map[string]string{
		"git":                gitted,
		"Windows":            "\uFEFF" + strings.ReplaceAll(gitted, "\n", "\r\n"),
		"coloured":           "\x1b[1m" + strings.ReplaceAll(gitted, "\n", "\x1b[m\n"),
		"spaces after names": strings.NewReplacer(".py\n", ".py \n", ".py\t", ".py ").Replace(gitted),
		"no last break":      strings.TrimSuffix(gitted, "\n"),
		"no prefix":          strings.NewReplacer("a/", "", "b/", "").Replace(gitted),
		"mnemonic":           strings.NewReplacer("a/", "i/", "b/", "w/").Replace(gitted),
		"in a mail":          "Subject: [PATCH] Mend\n\n---\n" + gitted + "-- \n2.39.0\n\n",
		"diff -u":            "--- a/src/my cart.py\t2024-01-01\n+++ b/src/my cart.py\t2024-01-02\n" + hunk,
	} {
		got, err := review.Parse(diff)
		if difference := cmp.Diff(want, got); err != nil || difference != "" {
			t.Errorf("%s: %v\n%s", name, err, difference)
		}
	}
}

func TestWhatIsNoDiffIsRefused(t *testing.T) {
	for diff, want := range map[string]error{
		"hello": knowledge.ErrInvalid,
		strings.Replace(gitted, "-1,3", "-1,9", 1): knowledge.ErrInvalid,
		strings.Repeat("x", review.MaxDiffSize+1):  knowledge.ErrTooLarge,
		"\n\n": nil,
	} {
		if _, err := review.Parse(diff); !errors.Is(err, want) {
			t.Errorf("%.20q: %v", diff, err)
		}
	}
}

func TestLinesThatLookLikeHeadersStayLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	awkward := []string{"-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git x x", "\\ No newline", "é", "\t"}
	for range 200 {
		want, body := review.Change{Path: "f", NewPath: "f", Context: []string{""}}, ""
		for range 1 + random.IntN(6) {
			gone, come := awkward[random.IntN(len(awkward))], awkward[random.IntN(len(awkward))]
			want.Removed, want.Added, body = append(want.Removed, gone), append(want.Added, come), body+"-"+gone+"\n+"+come+"\n"
		}
		got, err := review.Parse(fmt.Sprintf("diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1,%d +1,%[1]d @@\n%s", len(want.Added), body))
		if difference := cmp.Diff([]review.Change{want}, got); err != nil || difference != "" {
			t.Fatalf("%v\n%s", err, difference)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(gitted)
	f.Add("diff --git \n--- \n+++ \n")
	f.Fuzz(func(t *testing.T, diff string) {
		if _, err := review.Parse(diff); err != nil && !errors.Is(err, knowledge.ErrInvalid) && !errors.Is(err, knowledge.ErrTooLarge) {
			t.Error(err)
		}
	})
}
