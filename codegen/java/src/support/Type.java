package contracts;

/**
 * A field's type.
 *
 * @param size a decimal's precision, or the length of a {@code fixed}
 * @param item what a list, a map or an optional holds
 * @param definition of a record, an enum or a union
 */
record Type(Kind kind, int size, int scale, Type item, Definition definition) {
  /** Named as in a contract. */
  enum Kind {
    BOOL, INT32, INT64, FLOAT32, FLOAT64, STRING, BYTES, FIXED, UUID, DATE, TIME, TIMESTAMP, TIMESTAMP_MILLIS,
    LOCAL_TIMESTAMP, DECIMAL, LIST, MAP, OPTIONAL, RECORD, ENUM, UNION
  }

  static Type of(Definition definition) {
    return new Type(definition.kind, 0, 0, null, definition);
  }

  Type required() {
    return kind == Kind.OPTIONAL ? item : this;
  }
}
