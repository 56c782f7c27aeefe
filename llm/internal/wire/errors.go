package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"lingxi/llm"
)

// Servers have no common code for these conditions, and some report them with a status that
// would otherwise be retried.
func overflowPhrases() []string {
	return []string{
		"context_length_exceeded", "context length", "context size", "context window", "exceed_context_size",
		"prompt is too long", "prompt too long", "too large to process", "exceed context limit", "request_too_large",
	}
}

func creditPhrases() []string { return []string{"insufficient_quota", "credit balance"} }

// A StatusError is a server's refusal. It matches the error of package llm that it amounts to.
type StatusError struct {
	Status  int
	Message string
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Status, e.Message) }

// Mentions reports whether the server's message holds any of the phrases.
func (e *StatusError) Mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.Message, phrase) })
}

func (e *StatusError) Unwrap() error {
	switch {
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusPaymentRequired,
		e.Status == http.StatusForbidden, e.Mentions(creditPhrases()...):
		return llm.ErrDenied
	case e.Status == http.StatusRequestEntityTooLarge, e.Mentions(overflowPhrases()...):
		return llm.ErrOverflow
	case e.Status == http.StatusNotFound && e.Mentions("model"):
		return llm.ErrModelMissing
	case e.Status == http.StatusNotFound, e.Status == http.StatusRequestTimeout,
		e.Status == http.StatusTooManyRequests, e.Status > http.StatusInternalServerError:
		return llm.ErrUnreachable
	}
	return nil // a plain 500 too may be the fault of one request
}

// Explain names the server in an error, and marks a failed connection as llm.ErrUnreachable.
// A URL's password and query are left out.
func Explain(ctx context.Context, server *url.URL, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	where := server.Scheme + "://" + server.Host
	network, broken := errors.AsType[net.Error](err)
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	switch {
	case broken && network.Timeout():
		return fmt.Errorf("%s: %w: it timed out", where, llm.ErrUnreachable)
	case broken || errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: %w: %w", where, llm.ErrUnreachable, err)
	}
	return fmt.Errorf("%s: %w", where, err)
}

// Answered reports whether a probe's error only shows that the server lacks the route.
func Answered(err error) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return err == nil || ok && refusal.Status != http.StatusUnauthorized
}
