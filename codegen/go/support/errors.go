package contracts

import (
	"fmt"

	"contracts/internal/wire"
)

// ErrorKind is the class of an [Error]. Test for one with [errors.Is].
type ErrorKind string

const (
	// ErrMalformed says that the bytes are not an event in the contract's format and framing.
	ErrMalformed ErrorKind = "malformed"
	// ErrUnknownSchema says that the writer's schema is known neither to this program nor to its look-up.
	ErrUnknownSchema ErrorKind = "unknown-schema"
	// ErrMissingBody says that the store lacks the body of a claim check.
	ErrMissingBody ErrorKind = "missing-body"
	// ErrUnavailable says that the look-up or the store failed. The message is not at fault, so try it again.
	ErrUnavailable ErrorKind = "unavailable"
)

func (k ErrorKind) Error() string { return string(k) }

// Error says why a message could not be decoded. It never quotes a field's value, so it is safe to log.
type Error struct {
	Kind ErrorKind
	// Path is the field at fault, such as lines[2].quantity. It is empty for a fault in the event as a whole.
	Path    string
	message string
	cause   error
}

func (e *Error) Error() string {
	if e.Path == "" {
		return e.message
	}
	return "`" + e.Path + "`: " + e.message
}

// Is reports whether target is the error's kind.
func (e *Error) Is(target error) bool { return target == error(e.Kind) }

// Unwrap returns the error of a look-up or a store that failed.
func (e *Error) Unwrap() error { return e.cause }

func errorf(kind ErrorKind, format string, arguments ...any) error {
	return &Error{Kind: kind, message: fmt.Sprintf(format, arguments...)}
}

func malformed(fault *wire.Fault) error {
	if fault == nil {
		return nil
	}
	return &Error{Kind: ErrMalformed, Path: fault.Path(), message: fault.Message}
}
