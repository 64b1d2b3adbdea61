package contracts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"reflect"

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

// Decode decodes the stored bytes, if their size and hash are this check's. They may be of any revision that the
// lock has. No registry is asked, since none holds the schemas of bodies.
func (c ClaimCheck[B]) Decode(ctx context.Context, stored []byte) (*B, error) {
	return c.DecodeWith(ctx, stored, nil)
}

// DecodeWith is Decode, and asks lookup for the fingerprint of an Avro revision that the lock lacks.
func (c ClaimCheck[B]) DecodeWith(ctx context.Context, stored []byte, lookup Lookup) (*B, error) {
	body := new(B)
	if err := decodeBody(ctx, c.SHA256, c.Size, stored, lookup, body); err != nil {
		return nil, err
	}
	return body, nil
}

func decodeBody(ctx context.Context, hash string, size int64, stored []byte, lookup Lookup, into any) error {
	if sum := sha256.Sum256(stored); int64(len(stored)) != size || hex.EncodeToString(sum[:]) != hash {
		return errorf(ErrMalformed, "the body's size or hash is not the claim check's")
	}
	body, ok := wire.Bodies[reflect.TypeOf(into).Elem()]
	if !ok {
		return errorf(ErrUnknownSchema, "%T is not the body of a claim check", into)
	}
	return newDecoder(&wire.Contract{Value: body}, []Option{WithLookup(lookup)}).value(ctx, stored, nil, into)
}
