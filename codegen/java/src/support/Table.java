package contracts;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.BiPredicate;

/**
 * The last state of every key, in memory. One thread at a time may use it.
 *
 * <p>Delivery is at least once. A message is ignored unless its sequence is above the key's last one, also after a
 * delete. Without sequences, it is ignored if its {@code id} was seen, or its offset is not above the last one.
 *
 * @param <K> the key
 * @param <S> the contract's record
 */
public final class Table<K, S> {
  /** How many ids a key remembers. An older duplicate is followed by those after it, so the end is still right. */
  private static final int IDS = 16;

  private final Map<K, S> states = new LinkedHashMap<>();
  /** It has the deleted keys too. */
  private final Map<K, Seen> seen = new HashMap<>();

  private static final class Seen {
    private OptionalLong sequence = OptionalLong.empty();
    private Message.Position position;
    /** Of the latest messages that had no sequence. A redelivered one has a new offset. */
    private final List<UUID> ids = new ArrayList<>();

    boolean has(Received<?, ?> message) {
      if (sequence.isPresent() && message.sequence().isPresent()) {
        return Long.compareUnsigned(message.sequence().getAsLong(), sequence.getAsLong()) <= 0;
      }
      return message.id().filter(ids::contains).isPresent()
          || position != null && message.position()
              .filter(own -> own.partition() == position.partition() && own.offset() <= position.offset())
              .isPresent();
    }

    void add(Received<?, ?> message) {
      position = message.position().orElse(position);
      if (message.sequence().isPresent()) {
        sequence = message.sequence();
      } else if (message.id().isPresent()) {
        if (ids.size() == IDS) {
          ids.remove(0);
        }
        ids.add(message.id().get());
      }
    }
  }

  /** An empty table. */
  public Table() {}

  /**
   * Applies a message.
   *
   * @param message the next one of its partition
   * @return what changed here, with the stored state as {@code before}; nothing for a duplicate, a stale message, the
   *     same state again, or a delete of what is not there
   * @throws DecodeException if an insert or an update has no state
   */
  public Optional<Change<S>> apply(Received<K, ? extends Event<S>> message) {
    K key = message.key();
    if (seen.containsKey(key) && seen.get(key).has(message)) {
      return Optional.empty();
    }
    S after = Change.<S>of(message).after().orElse(null);
    seen.computeIfAbsent(key, unused -> new Seen()).add(message);
    if (after == null) {
      return Optional.ofNullable(states.remove(key)).map(before -> new Change.Delete<>(Optional.of(before)));
    }
    S before = states.put(key, after);
    if (before == null) {
      return Optional.of(new Change.Insert<>(after));
    }
    List<String> changed = message.decoder.state.changedFields(before, after);
    return changed.isEmpty()
        ? Optional.empty()
        : Optional.of(new Change.Update<>(Optional.of(before), after, Optional.of(changed)));
  }

  /**
   * {@return a key's state, unless it is deleted or unknown}
   *
   * @param key the key
   */
  public Optional<S> get(K key) {
    return Optional.ofNullable(states.get(key));
  }

  /** {@return a read-only view of the keys that have a state, in the order of their inserts} */
  public Map<K, S> asMap() {
    return Collections.unmodifiableMap(states);
  }

  /**
   * Forgets keys, to bound memory. The next message of a forgotten key counts as its first.
   *
   * @param keep is shown each key and its state, which a deleted key lacks
   */
  public void retain(BiPredicate<? super K, Optional<S>> keep) {
    seen.keySet().removeIf(key -> !keep.test(key, get(key)));
    states.keySet().retainAll(seen.keySet());
  }
}
