package contracts

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"contracts/internal/wire"

	"github.com/google/uuid"
)

// SchemaID names the schema that wrote a message. It is a [RegistryID], a [GUID] or a [Fingerprint].
type SchemaID interface {
	fmt.Stringer
	isSchemaID()
}

// RegistryID is a schema's number in a registry.
type RegistryID uint32

// GUID is a schema's GUID in a registry.
type GUID uuid.UUID

// Fingerprint is the CRC-64-AVRO of single_object framing.
type Fingerprint uint64

func (id RegistryID) String() string { return fmt.Sprintf("registry id %d", uint32(id)) }

func (id GUID) String() string { return "schema GUID " + uuid.UUID(id).String() }

func (id Fingerprint) String() string { return fmt.Sprintf("fingerprint %016x", uint64(id)) }

func (RegistryID) isSchemaID()  {}
func (GUID) isSchemaID()        {}
func (Fingerprint) isSchemaID() {}

// unframe returns the writer's schema, or nil if that is known to be today's, and the body.
// Confluent's newer serializers put the framing in a header.
func unframe(root *wire.Root, message, header []byte) (id SchemaID, body []byte, err error) {
	switch root.Framing {
	case wire.Unframed:
		return nil, message, nil
	case wire.SingleObject:
		if len(message) < 10 || message[0] != 0xC3 || message[1] != 0x01 {
			return nil, nil, unframed(message, "`single_object` framing: the bytes C3 01 and a fingerprint")
		}
		if found := binary.LittleEndian.Uint64(message[2:]); found != root.Fingerprint {
			id = Fingerprint(found)
		}
		return id, message[10:], nil
	}
	if body = header; header == nil {
		body = message
	}
	switch {
	case len(body) >= 5 && body[0] == 0:
		id, body = RegistryID(binary.BigEndian.Uint32(body[1:])), body[5:]
	case len(body) >= 17 && body[0] == 1:
		id, body = GUID(body[1:17]), body[17:]
	default:
		return nil, nil, unframed(body, "`confluent` framing: the byte 00 and a registry id")
	}
	if root.Framing == wire.ConfluentProtobuf {
		body, err = afterIndexes(body)
	}
	if header != nil {
		body = message
	}
	return id, body, err
}

// afterIndexes requires the message indexes to name the first message of the file, in the short or long form.
func afterIndexes(rest []byte) ([]byte, error) {
	for _, first := range [][]byte{{0}, {2, 0}} {
		if body, ok := bytes.CutPrefix(rest, first); ok {
			return body, nil
		}
	}
	if count, _ := binary.Varint(rest); count > 0 && len(rest) > 1 {
		return nil, errorf(ErrUnknownSchema, "the message indexes name a Protobuf message other than the first in its file")
	}
	return nil, errorf(ErrMalformed, "Protobuf message indexes are missing after the registry id")
}

func unframed(message []byte, expected string) error {
	if len(message) == 0 {
		return errorf(ErrMalformed, "the message is empty, which is not a tombstone; expected %s", expected)
	}
	return errorf(ErrMalformed, "the message does not start with %s", expected)
}
