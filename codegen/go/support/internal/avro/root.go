// Package avro reads Avro from any revision of a contract.
//
// The library reads primitive values. Records, blocks and unions are followed here, because
// its own resolution refuses a pair of schemas as a whole, and it limits items that take no bytes only list by list.
package avro

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"sync"

	"contracts/internal/wire"

	"github.com/twmb/avro"
)

// Writer is a schema that is known to have written a record.
type Writer struct {
	Fingerprint uint64
	Schema      string
}

// Root reads a value or a key. The first writer is today's, and reader is empty if it is that writer's schema.
func Root(t *wire.Type, framing wire.Framing, reader string, writers []Writer) *wire.Root {
	return newRoot(t, framing, reader, writers, false)
}

// Body reads a claim check's body. That is named after its field, which an alias can rename.
func Body(t *wire.Type, framing wire.Framing, reader string, writers []Writer) *wire.Root {
	return newRoot(t, framing, reader, writers, true)
}

func newRoot(t *wire.Type, framing wire.Framing, reader string, writers []Writer, anyName bool) *wire.Root {
	root := &wire.Root{Framing: framing, Fingerprint: writers[0].Fingerprint, Locked: map[uint64]string{}}
	for _, writer := range writers {
		root.Locked[writer.Fingerprint] = writer.Schema
	}
	own := sync.OnceValues(func() (*node, error) { return parse(cmp.Or(reader, writers[0].Schema)) })
	resolve := func(schema string) (wire.Reader, error) {
		wanted, err := own()
		if err != nil {
			return nil, err
		}
		written, err := parse(schema)
		if err != nil {
			return nil, err
		}
		if anyName && written.kind == "record" {
			return whole(planner{}.record(written, wanted, t)), nil
		}
		return whole(planner{}.step(written, wanted, t, "")), nil
	}
	var plans sync.Map
	root.Resolve = func(schema string) (wire.Reader, error) {
		plan, ok := plans.Load(schema)
		if !ok {
			plan, _ = plans.LoadOrStore(schema, sync.OnceValues(func() (wire.Reader, error) { return resolve(schema) }))
		}
		return plan.(func() (wire.Reader, error))()
	}
	today := sync.OnceValues(func() (wire.Reader, error) { return root.Resolve(writers[0].Schema) })
	root.Read = func(body []byte, into reflect.Value) *wire.Fault {
		read, err := today()
		if err != nil {
			return wire.Faultf("the contract's own schema cannot be read: %v", err)
		}
		return read(body, into)
	}
	return root
}

func whole(read step) wire.Reader {
	return func(body []byte, into reflect.Value) *wire.Fault {
		in := newInput(body)
		fault := read(in, into)
		if left := len(in.rest); fault == nil && left > 0 {
			return wire.Faultf("the event ends %d byte(s) before its message does; was it written with another schema?", left)
		}
		return fault
	}
}

func init() {
	wire.Fingerprint = func(text string) (uint64, bool) {
		schema, err := parse(text)
		if err != nil {
			return 0, false
		}
		hash := avro.NewRabin()
		hash.Write([]byte(schema.canonical(map[*node]bool{})))
		return binary.BigEndian.Uint64(hash.Sum(nil)), true
	}
}
