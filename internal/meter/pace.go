package meter

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A Pace limits requests and tokens in any minute. It remembers the last minute's requests, since
// a token bucket would admit twice the limit in the first one.
type Pace struct {
	requests, tokens int

	queue  chan struct{} // held while waiting, so that small requests cannot starve a large one
	mu     sync.Mutex
	recent []*sending
	freed  chan struct{}
}

type sending struct {
	at     time.Time
	tokens int
}

// NewPace sets the limits per minute. Zero is no limit.
func NewPace(requests, tokens int) *Pace {
	return &Pace{requests: requests, tokens: tokens, queue: make(chan struct{}, 1), freed: make(chan struct{}, 1)}
}

// wait blocks until a request of at most so many tokens may go. Call correct with its real size.
func (p *Pace) wait(ctx context.Context, tokens int) (correct func(tokens int), err error) {
	if p.requests <= 0 && p.tokens <= 0 {
		return func(int) {}, nil
	}
	select {
	case p.queue <- struct{}{}:
		defer func() { <-p.queue }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		sent, pause := p.admit(tokens)
		if sent != nil {
			return func(tokens int) { p.correct(sent, tokens) }, nil
		}
		select {
		case <-time.After(pause):
		case <-p.freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// admit records a request, or says when to ask again. One larger than the limit gets a minute to itself.
func (p *Pace) admit(tokens int) (*sending, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recent = slices.DeleteFunc(p.recent, func(s *sending) bool { return time.Since(s.at) >= time.Minute })
	total := tokens
	for _, s := range p.recent {
		total += s.tokens
	}
	full := p.requests > 0 && len(p.recent) >= p.requests || p.tokens > 0 && total > p.tokens
	if full && len(p.recent) > 0 {
		return nil, time.Minute - time.Since(p.recent[0].at)
	}
	sent := &sending{time.Now(), tokens}
	p.recent = append(p.recent, sent)
	return sent, 0
}

func (p *Pace) correct(sent *sending, tokens int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	sent.tokens = tokens
	select {
	case p.freed <- struct{}{}:
	default:
	}
}
