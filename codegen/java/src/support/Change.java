package contracts;

import java.util.List;
import java.util.Optional;

/**
 * What happened to a key, whatever the contract's envelope.
 *
 * @param <S> the contract's record
 */
public sealed interface Change<S> {
  /**
   * The key is new.
   *
   * @param <S> the contract's record
   * @param state its state
   */
  record Insert<S>(S state) implements Change<S> {}

  /**
   * The key has another state. For a generated key, this corrects its event.
   *
   * @param <S> the contract's record
   * @param before known under {@code envelope: before_after}, and to a {@link Table}
   * @param state the new state
   * @param changedFields the contract's names of the fields that differ, if {@code before} is known
   */
  record Update<S>(Optional<S> before, S state, Optional<List<String>> changedFields) implements Change<S> {}

  /**
   * The key is gone. For a generated key, this retracts its event.
   *
   * @param <S> the contract's record
   * @param before known under {@code envelope: before_after}, and to a {@link Table}
   */
  record Delete<S>(Optional<S> before) implements Change<S> {}

  /** {@return the state that the key had, where that is known} */
  default Optional<S> before() {
    return Optional.empty();
  }

  /** {@return the state that the key has now, or nothing after a delete} */
  default Optional<S> after() {
    if (this instanceof Insert<S> insert) {
      return Optional.of(insert.state());
    }
    return this instanceof Update<S> update ? Optional.of(update.state()) : Optional.empty();
  }

  /**
   * What one message says. With no envelope and no {@code eventpact-op} header, an event is an update on a changelog
   * and otherwise an insert. The tombstone after an enveloped delete is a second delete, which a {@link Table} drops.
   *
   * @param <S> the contract's record
   * @param message a decoded message
   * @return the change
   * @throws DecodeException if an insert or an update has no state
   */
  static <S> Change<S> of(Received<?, ? extends Event<S>> message) {
    if (message.event().isEmpty()) {
      return new Delete<>(Optional.empty());
    }
    Object event = message.event().get();
    Definition state = message.decoder.state;
    Definition envelope = message.decoder.value.type.definition();
    String op = message.op.filter(word -> word.equals("INSERT") || word.equals("UPDATE"))
        .orElse(message.decoder.isChangelog ? "UPDATE" : "INSERT");
    Optional<S> before = Optional.empty();
    Optional<S> after = typed(Optional.of(event));
    if (envelope != state) {
      op = ((Symbol) envelope.valueOf(envelope.byName.get("op"), event)).symbol();
      Member earlier = envelope.byName.get("before");
      before = earlier == null ? before : typed(envelope.valueOf(earlier, event));
      after = typed(envelope.valueOf(envelope.byName.get("after"), event));
    }
    if (op.equals("DELETE")) {
      return new Delete<>(before);
    }
    S now = after.orElseThrow(() -> DecodeException.malformed("`after` is null, and `op` is not `DELETE`"));
    if (op.equals("INSERT")) {
      return new Insert<>(now);
    }
    return new Update<>(before, now, before.map(it -> state.changedFields(it, now)));
  }

  @SuppressWarnings("unchecked")
  private static <S> Optional<S> typed(Object state) {
    return (Optional<S>) state;
  }
}
