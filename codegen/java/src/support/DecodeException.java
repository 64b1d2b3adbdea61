package contracts;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.util.ArrayList;

/** Why a message could not be decoded. It names the field and quotes no value, so it is safe to log. */
public final class DecodeException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final int QUOTED_CHARACTERS = 200;

  /** The class of a failure. */
  public enum Kind {
    /** The bytes are not an event of the contract. No further try will read them. */
    MALFORMED,
    /** The writer's schema is known neither to this program nor to its look-up. */
    UNKNOWN_SCHEMA,
    /** The store lacks the body of a claim check. */
    MISSING_BODY,
    /** The look-up or the store failed. The message is not at fault, so try it again. */
    UNAVAILABLE
  }

  private final Kind kind;
  /** Innermost first: steps are added while the exception travels outwards. */
  private final ArrayList<String> steps = new ArrayList<>();
  private boolean isInKey;

  DecodeException(Kind kind, String reason, Throwable cause) {
    super(reason, cause);
    this.kind = kind;
  }

  /** It has no cause, because a library's message may quote the value. */
  static DecodeException malformed(String reason) {
    return new DecodeException(Kind.MALFORMED, reason, null);
  }

  static DecodeException unknownSchema(String reason) {
    return new DecodeException(Kind.UNKNOWN_SCHEMA, reason, null);
  }

  static DecodeException missing() {
    return malformed("the field is absent, and has no default");
  }

  static DecodeException truncated() {
    return malformed("the bytes end inside this value");
  }

  /** {@return the class of this failure} */
  public Kind kind() {
    return kind;
  }

  /** {@return the field at fault, such as {@code lines[2].quantity}, or an empty string for the whole message} */
  public String path() {
    var path = new StringBuilder();
    for (int index = steps.size() - 1; index >= 0; index--) {
      path.append(steps.get(index));
    }
    return path.substring(Math.min(1, path.length()));
  }

  @Override
  public String getMessage() {
    return (isInKey ? "in the key: " : "") + (steps.isEmpty() ? "" : "`" + path() + "`: ") + super.getMessage();
  }

  /** The map keys below a personal field are part of its value, so they are hidden. */
  DecodeException within(Member member) {
    if (member.isPii()) {
      steps.replaceAll(step -> step.startsWith("[\"") ? "[..]" : step);
    }
    return withinField(member.name());
  }

  DecodeException withinField(String name) {
    steps.add("." + name);
    return this;
  }

  DecodeException withinItem(int index) {
    steps.add("[" + index + "]");
    return this;
  }

  DecodeException withinEntry(String key) {
    String shown = key.length() > QUOTED_CHARACTERS ? key.substring(0, QUOTED_CHARACTERS) + "..." : key;
    steps.add("[\"" + new String(JsonStringEncoder.getInstance().quoteAsString(shown)) + "\"]");
    return this;
  }

  DecodeException withinKey() {
    isInKey = true;
    return this;
  }
}
