package contracts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"regexp"

	"contracts/internal/wire"
)

// ClaimCheck stands in an event for a body of type B that is stored elsewhere.
type ClaimCheck[B any] struct {
	// URI names the contract and the body, not a location.
	URI string `json:"uri"`
	// SHA256 is the hash of the body, in lower-case hexadecimal.
	SHA256 string `json:"sha256"`
	// Size is the length of the body in bytes.
	Size int64 `json:"size"`
}

// Store returns the bytes that the producer stored under a URI, or nil and no error if there are none.
type Store func(ctx context.Context, uri string) ([]byte, error)

// Fetch reads the body from store, verifies its size and hash, and decodes it, whichever revision wrote it.
// If a newer one wrote it in Avro, store is also asked for the schema that is stored beside it.
func (c ClaimCheck[B]) Fetch(ctx context.Context, store Store) (*B, error) {
	body := new(B)
	if err := fetchBody(ctx, ClaimCheck[any](c), store, body); err != nil {
		return nil, err
	}
	return body, nil
}

// bodyURI admits only what a store can safely make a path of, since the URI comes from the event.
var bodyURI = regexp.MustCompile(`^(eventpact://\w[\w.]*/)[0-9a-f]{64}$`)

func fetchBody(ctx context.Context, check ClaimCheck[any], store Store, into any) error {
	root, ok := wire.Bodies[reflect.TypeOf(into).Elem()]
	if !ok {
		return errorf(ErrUnknownSchema, "%T is not the body of a claim check", into)
	}
	parts := bodyURI.FindStringSubmatch(check.URI)
	if parts == nil {
		return errorf(ErrMalformed, "the claim check's URI is not that of a body")
	}
	stored, err := store.get(ctx, check.URI)
	if err != nil {
		return err
	}
	// A Protobuf body can be empty, and a driver may give nil for that.
	if stored == nil && check.Size != 0 {
		return errorf(ErrMissingBody, "the store has no %s", check.URI)
	}
	if sum := sha256.Sum256(stored); int64(len(stored)) != check.Size || hex.EncodeToString(sum[:]) != check.SHA256 {
		return errorf(ErrMalformed, "the body's size or hash is not the claim check's")
	}
	id, _, err := unframe(root, stored, nil)
	if err != nil {
		return err
	}
	d := &decoder{Contract: &wire.Contract{Value: root}}
	if fingerprint, ok := id.(Fingerprint); ok && root.Locked[uint64(fingerprint)] == "" {
		uri := fmt.Sprintf("%s%016x.avsc", parts[1], uint64(fingerprint))
		schema, err := store.get(ctx, uri)
		if err != nil {
			return err
		}
		if schema == nil {
			return errorf(ErrUnknownSchema, "the store has no %s, which is the body's schema; the producer must store it", uri)
		}
		if _, err := d.learn(id, string(schema)); err != nil {
			return err
		}
	}
	return d.value(ctx, stored, nil, into)
}

func (s Store) get(ctx context.Context, uri string) ([]byte, error) {
	stored, err := s(ctx, uri)
	if err != nil {
		return nil, &Error{Kind: ErrUnavailable, message: fmt.Sprintf("cannot fetch %s: %v", uri, err), cause: err}
	}
	return stored, nil
}
