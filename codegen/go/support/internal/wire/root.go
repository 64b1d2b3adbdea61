package wire

import "reflect"

// Framing is what stands before a body.
type Framing uint8

// The framings.
const (
	Unframed Framing = iota
	Confluent
	// ConfluentProtobuf has message indexes after the id.
	ConfluentProtobuf
	SingleObject
)

// Reader fills a record's zero struct from a body. The struct shares no memory with the body.
type Reader func(body []byte, into reflect.Value) *Fault

// Root is a record that is decoded by itself: a value, a key or a claim check's body.
type Root struct {
	Framing Framing
	// Read takes what today's revision wrote.
	Read Reader

	// Resolve returns the reader for a writer's schema. It and the rest are only for Avro.
	Resolve func(schema string) (Reader, error)
	// Fingerprint is that of today's writer.
	Fingerprint uint64
	// Locked has the schemas that need no look-up, by fingerprint.
	Locked map[uint64]string
}

// Contract is all that a decoder knows of one version of a contract.
type Contract struct {
	Value, Key *Root
	// Subject is where a registry is searched for a fingerprint.
	Subject string
	// Changelog is false for an append-only stream.
	Changelog bool
}

// Bodies has each claim check's body by its struct. Generated packages fill it as they are initialised.
var Bodies = map[reflect.Type]*Root{}

// Fingerprint returns the CRC-64-AVRO of a schema. The Avro reader sets it, so that programs without Avro
// need no Avro library.
var Fingerprint = func(schema string) (fingerprint uint64, ok bool) { return 0, false }
