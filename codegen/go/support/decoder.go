// Package contracts decodes Kafka messages into the types of the packages below it, one for each version of a
// contract. It has what they share: decoders, tables, claim checks, errors and the client of a schema registry.
package contracts

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"contracts/internal/wire"
)

// Decoder decodes the messages of one contract, from any of its revisions. It is safe for concurrent use.
// K is the key, E the event and S the state, which is E unless the contract has an envelope.
//
// Protobuf and JSON name their fields, so they need nothing more. An Avro body does not, and is read only once its
// writer's schema is known: from the lock, [WithSchemaIDs], [Decoder.Learn] or a [Lookup].
type Decoder[K comparable, E, S any] struct {
	core *decoder
}

// decoder has no type parameters, so that it is compiled once and not for each contract.
type decoder struct {
	*wire.Contract
	lookup Lookup
	ids    []RegistryID
	// readers has a wire.Reader for each SchemaID that was resolved.
	readers sync.Map
}

// Option sets up a [Decoder].
type Option func(*decoder)

// WithLookup replaces the registry that EVENTPACT_REGISTRY_URL names. With nil, nothing is looked up.
func WithLookup(lookup Lookup) Option {
	return func(d *decoder) { d.lookup = lookup }
}

// WithSchemaIDs names registry ids that hold exactly the revision that this code was generated from.
// For Protobuf and JSON, other ids are then errors.
func WithSchemaIDs(ids ...RegistryID) Option {
	return func(d *decoder) { d.ids = append(d.ids, ids...) }
}

// NewDecoder is for generated code. Call the NewDecoder of a contract's package.
func NewDecoder[K comparable, E, S any](contract *wire.Contract, options []Option) *Decoder[K, E, S] {
	return &Decoder[K, E, S]{newDecoder(contract, options)}
}

func newDecoder(contract *wire.Contract, options []Option) *decoder {
	d := &decoder{Contract: contract, lookup: defaultLookup}
	for _, option := range options {
		option(d)
	}
	return d
}

// Decode decodes a message's value. A nil value is a tombstone, and gives a nil event; an empty one never is.
// It blocks while a new schema is looked up.
func (d *Decoder[K, E, S]) Decode(ctx context.Context, value []byte) (*E, error) {
	if value == nil {
		return nil, nil
	}
	event := new(E)
	if err := d.core.value(ctx, value, nil, event); err != nil {
		return nil, err
	}
	return event, nil
}

// DecodeKey decodes a message's key.
func (d *Decoder[K, E, S]) DecodeKey(key []byte) (K, error) {
	var decoded K
	err := d.core.key(key, nil, &decoded)
	return decoded, err
}

// Read decodes a whole message: its key, its value and its headers.
func (d *Decoder[K, E, S]) Read(ctx context.Context, message Message) (*Received[K, E, S], error) {
	received := new(Received[K, E, S])
	if message.Value != nil {
		received.Event = new(E)
	}
	if err := d.core.message(ctx, &message, &received.Key, received.Event, &received.Metadata); err != nil {
		return nil, err
	}
	return received, nil
}

// Learn takes a writer's Avro schema from a source of your own. It does nothing for other formats.
func (d *Decoder[K, E, S]) Learn(id SchemaID, schema string) error {
	_, err := d.core.learn(id, schema)
	return err
}

func (d *decoder) learn(id SchemaID, schema string) (wire.Reader, error) {
	if d.Value.Resolve == nil {
		return nil, nil
	}
	read, err := d.Value.Resolve(schema)
	if err != nil {
		return nil, errorf(ErrUnknownSchema, "%s cannot be read: %v", id, err)
	}
	d.readers.Store(id, read)
	return read, nil
}

// find asks the lock, and then the look-up.
func (d *decoder) find(ctx context.Context, id SchemaID) (schema string, err error) {
	remedy := "set EVENTPACT_REGISTRY_URL to a registry that has it, or give the decoder a look-up or that schema"
	if fingerprint, ok := id.(Fingerprint); ok {
		schema = d.Value.Locked[uint64(fingerprint)]
		// A registry finds a fingerprint only in a subject.
		if d.Subject == "" {
			remedy = "generate the code from a newer lock"
		}
	}
	if schema == "" && d.lookup != nil {
		schema, err = d.lookup(ctx, id, d.Subject)
	}
	switch {
	case err != nil:
		return "", &Error{Kind: ErrUnavailable, message: fmt.Sprintf("cannot look up %s: %v", id, err), cause: err}
	case schema == "":
		return "", errorf(ErrUnknownSchema, "the event was written with a schema that is not known: %s; %s", id, remedy)
	}
	return schema, nil
}

func (d *decoder) reader(ctx context.Context, id SchemaID) (wire.Reader, error) {
	isAvro := d.Value.Resolve != nil
	number, isNumber := id.(RegistryID)
	switch {
	case id == nil, isNumber && slices.Contains(d.ids, number), !isAvro && len(d.ids) == 0:
		return d.Value.Read, nil
	case !isAvro:
		return nil, errorf(ErrUnknownSchema, "%s is not among those given to WithSchemaIDs", id)
	}
	if known, ok := d.readers.Load(id); ok {
		return known.(wire.Reader), nil
	}
	schema, err := d.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return d.learn(id, schema)
}

func (d *decoder) value(ctx context.Context, value, header []byte, event any) error {
	id, body, err := unframe(d.Value, value, header)
	if err != nil {
		return err
	}
	read, err := d.reader(ctx, id)
	if err != nil {
		return err
	}
	return malformed(read(body, reflect.ValueOf(event).Elem()))
}

// key ignores the id, since a key's schema never changes.
func (d *decoder) key(key, header []byte, decoded any) error {
	if key == nil {
		return errorf(ErrMalformed, "the message has no key")
	}
	_, body, err := unframe(d.Key, key, header)
	if err == nil {
		err = malformed(d.Key.Read(body, reflect.ValueOf(decoded).Elem()))
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.message = "in the key: " + failure.message
	}
	return err
}

func (d *decoder) message(ctx context.Context, message *Message, key, event any, metadata *Metadata) error {
	err := d.key(message.Key, message.header("__key_schema_id"), key)
	if err == nil && message.Value != nil {
		err = d.value(ctx, message.Value, message.header("__value_schema_id"), event)
	}
	if err == nil {
		err = metadata.read(message, d.Changelog)
	}
	return err
}
