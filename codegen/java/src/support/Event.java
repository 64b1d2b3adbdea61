package contracts;

/**
 * The value of a contract's messages: its envelope, or else its record.
 *
 * @param <S> the contract's record, which a {@link Table} keeps
 */
public interface Event<S> {}
