package contracts

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/google/uuid"
)

// Table keeps the last state of every key in memory. The zero value is an empty table. Like a map, it is not safe
// for concurrent use. It shares each state with the message that brought it, so do not modify one.
//
// Delivery is at least once. A message is ignored unless its sequence is above the key's last one, also after a
// delete. Without sequences, it is ignored if its ID was seen, or its offset is not above the last one.
type Table[K comparable, E, S any] struct {
	core table
}

type table struct {
	slots map[any]*slot
	live  int
}

type slot struct {
	// state is nil once the key is deleted.
	state    any
	sequence *uint64
	position *Position
	// ids are those of the latest messages that had no sequence. A redelivered one has a new offset.
	ids []uuid.UUID
}

// keptIDs is how many of a key's ids are remembered. An older duplicate is followed by those after it, so the end is
// still right.
const keptIDs = 16

// Apply returns what the message changed here, with the stored state as Before. That is nil for a duplicate, a stale
// message, the same state again, and a delete of what is not there.
func (t *Table[K, E, S]) Apply(message *Received[K, E, S]) (*Change[S], error) {
	return typed[S](t.core.apply(message.Key, message.Event, reflect.TypeFor[S](), &message.Metadata))
}

// Get returns the key's state, or nil if it is deleted or unknown.
func (t *Table[K, E, S]) Get(key K) (state *S) {
	inUTC(&key)
	if slot := t.core.slots[key]; slot != nil {
		state, _ = slot.state.(*S)
	}
	return state
}

// inUTC gives a key's instants the location that decoded ones have, since a map compares that too.
func inUTC(key any) {
	v := reflect.ValueOf(key).Elem()
	for index := range v.NumField() {
		if instant, ok := v.Field(index).Addr().Interface().(*time.Time); ok {
			*instant = instant.UTC()
		}
	}
}

// Len returns how many keys have a state.
func (t *Table[K, E, S]) Len() int { return t.core.live }

// All yields the keys that have a state, in no order.
func (t *Table[K, E, S]) All() iter.Seq2[K, *S] {
	return func(yield func(K, *S) bool) {
		for key, slot := range t.core.slots {
			if slot.state != nil && !yield(key.(K), slot.state.(*S)) {
				return
			}
		}
	}
}

// Retain forgets the keys for which keep is false, to bound memory. A deleted key has a nil state.
// Once a key is forgotten, its next message counts as its first.
func (t *Table[K, E, S]) Retain(keep func(key K, state *S) bool) {
	for key, slot := range t.core.slots {
		if state, _ := slot.state.(*S); !keep(key.(K), state) {
			t.core.set(slot, nil)
			delete(t.core.slots, key)
		}
	}
}

func (s *slot) hasSeen(m *Metadata) bool {
	if s.sequence != nil && m.Sequence != nil {
		return *m.Sequence <= *s.sequence
	}
	last, own := s.position, m.Position
	return m.ID != nil && slices.Contains(s.ids, *m.ID) ||
		last != nil && own != nil && last.Partition == own.Partition && own.Offset <= last.Offset
}

func (s *slot) note(m *Metadata) {
	s.sequence = cmp.Or(m.Sequence, s.sequence)
	if m.Position != nil {
		// A caller may use one Position for many messages.
		s.position = new(*m.Position)
	}
	if m.ID != nil && m.Sequence == nil {
		s.ids = append(s.ids[max(0, len(s.ids)+1-keptIDs):], *m.ID)
	}
}

func (t *table) set(s *slot, state any) {
	if s.state != nil {
		t.live--
	}
	if s.state = state; state != nil {
		t.live++
	}
}

func (t *table) apply(key, event any, state reflect.Type, metadata *Metadata) (*change, error) {
	s := t.slots[key]
	if s != nil && s.hasSeen(metadata) {
		return nil, nil
	}
	c, err := changeOf(event, state, metadata)
	if err != nil {
		return nil, err
	}
	if s == nil {
		if t.slots == nil {
			t.slots = map[any]*slot{}
		}
		s = new(slot)
		t.slots[key] = s
	}
	s.note(metadata)
	before, after := s.state, c.after
	t.set(s, after)
	switch {
	case before == nil && after != nil:
		return &change{Insert, nil, after}, nil
	case before != nil && after == nil:
		return &change{Delete, before, nil}, nil
	case before != nil && changedFields(before, after) != nil:
		return &change{Update, before, after}, nil
	}
	return nil, nil
}
