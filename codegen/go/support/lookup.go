package contracts

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Lookup returns the text of a writer's Avro schema, or "" if there is none. A fingerprint is searched for in
// the subject. Several goroutines may call it at once. [Registry.Lookup] is one.
type Lookup func(ctx context.Context, id SchemaID, subject string) (string, error)

var environmentRegistry atomic.Pointer[Registry]

// defaultLookup reads the variables until they give a registry, since a certificate's file may appear later.
func defaultLookup(ctx context.Context, id SchemaID, subject string) (string, error) {
	if environmentRegistry.Load() == nil {
		registry, err := RegistryFromEnvironment()
		if err != nil {
			return "", err
		}
		environmentRegistry.CompareAndSwap(nil, registry)
	}
	return environmentRegistry.Load().Lookup(ctx, id, subject)
}

const (
	// unknownFor is how long a schema that the registry lacks is not asked for again.
	unknownFor = 5 * time.Second
	// maxUnknown is how many of those are remembered, since damaged messages can name any number.
	maxUnknown = 1024
)

// schemas remembers a registry's answers. Those who want the same schema at once share one request.
type schemas struct {
	mutex   sync.Mutex
	answers map[string]*answer
	// unknown has the keys of the answers that were empty, the oldest first.
	unknown []string
}

type answer struct {
	ready  chan struct{}
	schema string
	err    error
	at     time.Time
}

func (s *schemas) get(ctx context.Context, key string, fetch func(context.Context) (string, error)) (string, error) {
	s.mutex.Lock()
	for len(s.unknown) > maxUnknown || len(s.unknown) > 0 && time.Since(s.answers[s.unknown[0]].at) > unknownFor {
		delete(s.answers, s.unknown[0])
		s.unknown = s.unknown[1:]
	}
	a := s.answers[key]
	if a == nil {
		a = &answer{ready: make(chan struct{})}
		s.answers[key] = a
		// One caller that gives up must not fail the others.
		go func() {
			a.schema, a.err = fetch(context.WithoutCancel(ctx))
			s.settle(key, a)
		}()
	}
	s.mutex.Unlock()
	select {
	case <-a.ready:
		return a.schema, a.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (s *schemas) settle(key string, a *answer) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if a.err != nil {
		delete(s.answers, key)
	} else if a.schema == "" {
		a.at, s.unknown = time.Now(), append(s.unknown, key)
	}
	close(a.ready)
}
