package knowledge

import (
	"errors"
	"fmt"
)

// Errors that callers tell apart with errors.Is. Messages that wrap them name the cause.
var (
	ErrNotFound    = errors.New("not found")
	ErrInvalid     = errors.New("invalid request")
	ErrTooLarge    = errors.New("too large")
	ErrBusy        = errors.New("busy")
	ErrUnavailable = errors.New("unavailable")
)

// Errorf formats an error that matches kind under errors.Is, without adding kind's words to it.
func Errorf(kind error, format string, args ...any) error {
	return kindError{error: fmt.Errorf(format, args...), kind: kind}
}

type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.error, e.kind} }
