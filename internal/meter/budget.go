// Package meter stands between lingxi and every model: it redacts, paces, caps and records requests.
package meter

import (
	"context"
	"fmt"
	"sync"

	"github.com/dustin/go-humanize"

	"lingxi/config"
	"lingxi/llm"
)

// A Budget is a cap that many workers share. Each reserves the most that its request could cost
// before sending it, and afterwards pays what it did cost.
type Budget struct {
	limit config.Budget

	mu       sync.Mutex
	spent    float64 // in the limit's unit, as is reserved
	reserved float64
	inFlight int
	settled  chan struct{} // closed and replaced whenever a request ends
}

// NewBudget starts with nothing spent.
func NewBudget(limit config.Budget) *Budget {
	return &Budget{limit: limit, settled: make(chan struct{})}
}

// A charge is an amount in both units.
type charge struct {
	tokens  int
	dollars float64
}

func (b *Budget) measure(c charge) float64 {
	if b.limit.Dollars > 0 {
		return c.dollars
	}
	return float64(c.tokens)
}

// reserve sets an amount aside. If only others' reservations are in its way, it waits for them.
func (b *Budget) reserve(ctx context.Context, most charge) (settle func(charge), err error) {
	limit, amount := b.measure(charge{b.limit.Tokens, b.limit.Dollars}), b.measure(most)
	if limit == 0 {
		return func(charge) {}, nil
	}
	for {
		b.mu.Lock()
		left, settled := limit-b.spent, b.settled
		granted := amount <= left-b.reserved
		if granted {
			b.reserved, b.inFlight = b.reserved+amount, b.inFlight+1
		}
		b.mu.Unlock()

		if granted {
			return func(actual charge) { b.settle(amount, b.measure(actual)) }, nil
		}
		if amount > left {
			return nil, fmt.Errorf("%w: %s left of %s, and the next request could take %s",
				llm.ErrBudget, b.format(max(left, 0)), b.format(limit), b.format(amount))
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (b *Budget) settle(reserved, spent float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent, b.reserved, b.inFlight = b.spent+spent, b.reserved-reserved, b.inFlight-1
	if b.inFlight == 0 {
		b.reserved = 0 // a rounding error would keep a request waiting for nobody
	}
	close(b.settled)
	b.settled = make(chan struct{})
}

func (b *Budget) format(amount float64) string {
	if b.limit.Dollars > 0 {
		return "$" + humanize.FtoaWithDigits(amount, 4)
	}
	return humanize.Comma(int64(amount)) + " tokens"
}
