package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Budget caps spending in tokens or in dollars. The zero value is no cap.
type Budget struct {
	Tokens  int
	Dollars float64
}

// Set reads tokens (200000, 200,000, 500k, 1.5M), dollars ($5, 2.50usd) or "none".
func (b *Budget) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "none" {
		*b = Budget{}
		return nil
	}
	if number := strings.TrimSuffix(strings.Trim(text, "$"), "usd"); number != text {
		if dollars, ok := amount(number); ok && dollars > 0 {
			*b = Budget{Dollars: dollars}
			return nil
		}
	} else if tokens, ok := tokenCount(text); ok {
		*b = Budget{Tokens: tokens}
		return nil
	}
	return errors.New("a budget is tokens (500k, 2M) or money (5usd, or '$5' in quotes), above zero")
}

func tokenCount(text string) (int, bool) {
	text, scale := strings.TrimSpace(strings.TrimSuffix(text, "tokens")), 1.0
	if number, ok := strings.CutSuffix(text, "k"); ok {
		text, scale = number, 1e3
	} else if number, ok := strings.CutSuffix(text, "m"); ok {
		text, scale = number, 1e6
	} else if strings.Contains(text, ".") { // money without its unit, or what a shell left of $2.50
		return 0, false
	}
	number, ok := amount(text)
	tokens := int(math.Round(number * scale))
	return tokens, ok && tokens > 0
}

// amount reads a number that is not negative. A comma must separate thousands: 2,50 is not 250.
func amount(text string) (float64, bool) {
	const largest = 1e12
	text = strings.TrimSpace(text)
	whole, _, _ := strings.Cut(text, ".")
	if slices.ContainsFunc(strings.Split(whole, ",")[1:], func(group string) bool { return len(group) != 3 }) {
		return 0, false
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return number, err == nil && number >= 0 && number <= largest
}

func (b Budget) String() string {
	switch {
	case b.Dollars > 0:
		return "$" + strconv.FormatFloat(b.Dollars, 'f', -1, 64)
	case b.Tokens > 0:
		return strconv.Itoa(b.Tokens) + " tokens"
	}
	return ""
}

// Type names the value in help.
func (Budget) Type() string { return "amount" }

// A Price is dollars per million tokens. Cached is for input read from a prompt cache.
type Price struct{ Input, Output, Cached float64 }

// Prices has the price of each model, by PROVIDER/NAME.
type Prices map[string]Price

// Set adds prices written as MODEL=INPUT,OUTPUT[,CACHED], with blanks between models.
func (p *Prices) Set(text string) error {
	for entry := range strings.FieldsSeq(strings.NewReplacer(", ", ",", " = ", "=").Replace(text)) {
		model, list, _ := strings.Cut(entry, "=")
		var rates []float64
		valid := strings.Contains(model, "/")
		for field := range strings.SplitSeq(list, ",") {
			rate, ok := amount(strings.TrimPrefix(field, "$"))
			rates, valid = append(rates, rate), valid && ok
		}
		if !valid || len(rates) < 2 || len(rates) > 3 {
			return errors.New("a price is PROVIDER/NAME=INPUT,OUTPUT[,CACHED], in dollars per million tokens")
		}
		if *p == nil {
			*p = Prices{}
		}
		rates = append(rates, rates[0]) // without a price of its own, cached input costs the same
		(*p)[model] = Price{Input: rates[0], Output: rates[1], Cached: rates[2]}
	}
	return nil
}

func (p Prices) String() string {
	var entries []string
	for _, model := range slices.Sorted(maps.Keys(p)) {
		entries = append(entries, fmt.Sprintf("%s=%g,%g,%g", model, p[model].Input, p[model].Output, p[model].Cached))
	}
	return strings.Join(entries, " ")
}

// Type names the value in help.
func (Prices) Type() string { return "price" }
