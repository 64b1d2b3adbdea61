package contracts

import (
	"slices"
	"strconv"

	"github.com/google/uuid"
)

// Message is a Kafka message from any client. Key and Value are nil where Kafka's are null.
type Message struct {
	Key, Value []byte
	Headers    []Header
	// Position orders the events that have no sequence. It may be nil.
	Position *Position
}

// Header is one header of a [Message].
type Header struct {
	Key   string
	Value []byte
}

// Position is where a message lies in its topic.
type Position struct {
	Partition int32
	Offset    int64
}

// KafkaHeader is any client's header that has the fields of [Header], such as franz-go's kgo.RecordHeader.
type KafkaHeader interface {
	~struct {
		Key   string
		Value []byte
	}
}

// NewMessage adapts a client's record, with no dependency on that client. For a *kgo.Record of franz-go:
//
//	contracts.NewMessage(r.Key, r.Value, r.Headers).At(r.Partition, r.Offset)
func NewMessage[H KafkaHeader](key, value []byte, headers []H) Message {
	message := Message{Key: key, Value: value, Headers: make([]Header, len(headers))}
	for index, header := range headers {
		message.Headers[index] = Header(header)
	}
	return message
}

// At returns the message with a position.
func (m Message) At(partition int32, offset int64) Message {
	m.Position = &Position{partition, offset}
	return m
}

// header returns the last header of this name, even if that is null.
func (m *Message) header(name string) []byte {
	for _, header := range slices.Backward(m.Headers) {
		if header.Key == name {
			return header.Value
		}
	}
	return nil
}

// Received is a decoded message.
type Received[K comparable, E, S any] struct {
	Key K
	// Event is nil for a tombstone.
	Event *E
	Metadata
}

// Metadata is what a message has besides its key and value. Each field is nil or empty if the message lacks it.
type Metadata struct {
	// Sequence rises with each message of the key, where an outbox wrote it.
	Sequence *uint64
	// ID is the same in every delivery of one message.
	ID *uuid.UUID
	// Traceparent is the W3C trace context of the transaction that caused it.
	Traceparent string
	Position    *Position
	// isInsert is what an event with no envelope is taken for.
	isInsert bool
}

func (m *Metadata) read(message *Message, isChangelog bool) error {
	// An event whose order is unknown must not pass for one that has none.
	if text := message.header("eventpact-sequence"); text != nil {
		sequence, err := strconv.ParseUint(string(text), 10, 64)
		if err != nil {
			return errorf(ErrMalformed, "the header `eventpact-sequence` is not a number")
		}
		m.Sequence = &sequence
	}
	if id, err := uuid.ParseBytes(message.header("id")); err == nil {
		m.ID = &id
	}
	m.Traceparent, m.Position = string(message.header("traceparent")), message.Position
	op := Op(message.header("eventpact-op"))
	m.isInsert = op == Insert || op != Update && !isChangelog
	return nil
}
