package minhash

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// span is the words numbered from first to before last.
func span(first, last int) string {
	var words strings.Builder
	for i := first; i < last; i++ {
		fmt.Fprintf(&words, "w%d ", i)
	}
	return words.String()
}

func TestSimilarityEstimatesTheOverlap(t *testing.T) {
	const shingles = 400
	var index Index
	original := Sign(span(0, shingles+2))
	index.Add(original)
	for _, shift := range []int{0, 10, 25, 70, 200, 400} {
		exact := float64(shingles-shift) / float64(shingles+shift)
		shifted := Sign(span(shift, shift+shingles+2))
		if got := original.Similarity(shifted); math.Abs(got-exact) > 0.07 {
			t.Errorf("an overlap of %.2f was estimated as %.2f", exact, got)
		}
		if got := index.Exceeds(shifted, 0.8); got != (exact > 0.8) {
			t.Errorf("an overlap of %.2f exceeds 0.8: %v", exact, got)
		}
	}
}

func TestSignIgnoresCaseAndSpacing(t *testing.T) {
	if got := Sign("Return  a+b\r\n").Similarity(Sign("return a + b")); got != 1 {
		t.Errorf("similarity is %v", got)
	}
	var index Index
	index.Add(Sign(" "))
	if index.Exceeds(Sign(""), 0.8) {
		t.Error("blank texts resemble each other")
	}
}
