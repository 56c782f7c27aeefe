package config

import (
	"maps"
	"testing"
)

func TestBudgetSpellings(t *testing.T) {
	for text, want := range map[string]Budget{
		"200000": {Tokens: 200_000}, "200,000": {Tokens: 200_000}, "500k": {Tokens: 500_000}, " 1.5M tokens": {Tokens: 1_500_000},
		"$5": {Dollars: 5}, "2.50 USD": {Dollars: 2.5}, "5$": {Dollars: 5}, "none": {},
	} {
		got := Budget{Tokens: 1}
		if err := got.Set(text); err != nil || got != want {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	// The first two are what a shell makes of $5 and $2.50.
	for _, text := range []string{"", ".50", "0", "-5", "$0", "2,50usd", "5eur", "NaN", "inf", "$inf", "1e30"} {
		var got Budget
		if err := got.Set(text); err == nil {
			t.Errorf("%q was read as %+v", text, got)
		}
	}
}

func TestPriceSpellings(t *testing.T) {
	var got Prices
	for _, text := range []string{"openai/a = $1.25, $10", "anthropic/b=3,15,0.3 openai/org/c:free=0,0"} {
		if err := got.Set(text); err != nil {
			t.Fatal(err)
		}
	}
	if want := (Prices{"openai/a": {1.25, 10, 1.25}, "anthropic/b": {3, 15, 0.3}, "openai/org/c:free": {}}); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	for _, text := range []string{"openai/a", "openai/a=1", "a=1,2", "openai/a=1,-2", "openai/a=1,2,3,4", "openai/a=1,x"} {
		if err := got.Set(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzBudgetReadsWhatItWrites(f *testing.F) {
	f.Add("1,500.5k")
	f.Add("$0.01")
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Budget
		if first.Set(text) == nil && first != (Budget{}) && first.Tokens < 1e12 {
			if err := second.Set(first.String()); err != nil || first != second {
				t.Errorf("%q: %+v became %+v, %v", text, first, second, err)
			}
		}
	})
}
