package contracts;

import static contracts.DecodeException.malformed;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Optional;

/** Reads the JSON format from Jackson's tokens, so that no number is rounded before its type is known. */
final class JsonReader {
  private final JsonParser parser;

  private JsonReader(JsonParser parser) {
    this.parser = parser;
  }

  static Object read(Type type, byte[] bytes, int start) {
    Utf8.requireShortestForms(bytes, start);
    try (JsonParser parser = Json.FACTORY.createParser(bytes, start, bytes.length - start)) {
      Object value = new JsonReader(parser).next(type, 0);
      if (parser.nextToken() != null) {
        throw malformed("there is more text after the event");
      }
      return value;
    } catch (IOException error) {
      throw notJson();
    }
  }

  private static DecodeException notJson() {
    return malformed("the text is not JSON in UTF-8, or ends too soon");
  }

  private Object next(Type type, int depth) {
    try {
      return value(type, parser.nextToken(), depth);
    } catch (IOException error) {
      throw notJson();
    }
  }

  private Object value(Type type, JsonToken token, int depth) throws IOException {
    return switch (type.kind()) {
      case OPTIONAL -> token == JsonToken.VALUE_NULL ? Optional.empty() : Optional.of(value(type.item(), token, depth));
      case BOOL -> {
        require(token == JsonToken.VALUE_TRUE || token == JsonToken.VALUE_FALSE, type);
        yield token == JsonToken.VALUE_TRUE;
      }
      case INT32, INT64 -> Values.ofCount(type, integer(type, token));
      case FLOAT32, FLOAT64 -> floating(type, token);
      case LIST -> {
        require(token == JsonToken.START_ARRAY, type);
        yield list(type.item(), depth);
      }
      case MAP, RECORD, UNION -> {
        require(token == JsonToken.START_OBJECT, type);
        yield type.kind() == Type.Kind.RECORD ? record(type.definition(), Definition.deeper(depth))
            : type.kind() == Type.Kind.MAP ? map(type.item(), depth) : union(type, depth);
      }
      default -> {
        require(token == JsonToken.VALUE_STRING, type);
        String text = Utf8.whole(parser.getText());
        Definition symbols = type.definition();
        yield symbols == null ? Text.parse(type, text) : symbols.symbol(symbols.byName.get(text));
      }
    };
  }

  private long integer(Type type, JsonToken token) throws IOException {
    if (token == JsonToken.VALUE_NUMBER_INT && parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER) {
      return parser.getLongValue();
    }
    require(token == JsonToken.VALUE_NUMBER_FLOAT, type);
    try {
      return Values.decimal(new BigDecimal(parser.getText()), 19, 0).longValueExact();
    } catch (DecodeException | ArithmeticException | NumberFormatException error) {
      throw Text.expected(type);
    }
  }

  private Object floating(Type type, JsonToken token) throws IOException {
    require(token != null && token.isNumeric(), type);
    String text = parser.getText();
    Number value = type.kind() == Type.Kind.FLOAT32 ? (Number) Float.valueOf(text) : (Number) Double.valueOf(text);
    double wide = value.doubleValue();
    require(Double.isFinite(wide) && (wide != 0 || isZero(text)), type);
    return value;
  }

  private static boolean isZero(String number) {
    int index = 0;
    while (index < number.length() && "-0.".indexOf(number.charAt(index)) >= 0) {
      index++;
    }
    return index == number.length() || number.charAt(index) > '9';
  }

  private Object list(Type item, int depth) throws IOException {
    var list = new ArrayList<Object>();
    for (JsonToken token; (token = parser.nextToken()) != JsonToken.END_ARRAY; ) {
      try {
        list.add(value(item, token, depth));
      } catch (DecodeException error) {
        throw error.withinItem(list.size());
      }
    }
    return Collections.unmodifiableList(list);
  }

  private Object map(Type item, int depth) throws IOException {
    var map = new LinkedHashMap<String, Object>();
    for (String key; (key = parser.nextFieldName()) != null; ) {
      try {
        requireFirst(map.put(Utf8.whole(key), next(item, depth)));
      } catch (DecodeException error) {
        throw error.withinEntry(key);
      }
    }
    return Collections.unmodifiableMap(map);
  }

  private Object union(Type type, int depth) throws IOException {
    Member branch = type.definition().byName.get(parser.nextFieldName());
    require(branch != null, type);
    Object value;
    try {
      value = next(branch.type(), depth);
    } catch (DecodeException error) {
      throw error.within(branch);
    }
    require(parser.nextToken() == JsonToken.END_OBJECT, type);
    return branch.make().apply(value);
  }

  private Object record(Definition definition, int depth) throws IOException {
    var values = new Object[definition.members.length];
    for (Member field = nextField(definition, 0); field != null; field = nextField(definition, field.index() + 1)) {
      try {
        requireFirst(values[field.index()]);
        values[field.index()] = next(field.type(), depth);
      } catch (DecodeException error) {
        throw error.within(field);
      }
    }
    for (int index = 0; index < values.length; index++) {
      if (values[index] == null) {
        try {
          values[index] = definition.members[index].fallback();
        } catch (DecodeException error) {
          throw error.within(definition.members[index]);
        }
      }
    }
    return definition.make.apply(values);
  }

  /** Null at the object's end. Writers keep the contract's order, and Jackson is quickest to confirm a guess. */
  private Member nextField(Definition definition, int likely) throws IOException {
    while (true) {
      if (likely == definition.members.length) {
        parser.nextToken();
      } else if (parser.nextFieldName(definition.jsonNames[likely])) {
        return definition.members[likely];
      }
      if (parser.currentToken() != JsonToken.FIELD_NAME) {
        return null;
      }
      Member field = definition.byName.get(parser.currentName());
      if (field != null) {
        return field;
      }
      parser.nextToken();
      parser.skipChildren();
    }
  }

  private static void requireFirst(Object earlier) {
    if (earlier != null) {
      throw malformed("it is given twice");
    }
  }

  private static void require(boolean condition, Type type) {
    if (!condition) {
      throw Text.expected(type);
    }
  }
}
