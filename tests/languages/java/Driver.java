import static java.nio.charset.StandardCharsets.UTF_8;

import com.example.contracts.Branch;
import com.example.contracts.Bytes;
import com.example.contracts.ClaimCheck;
import com.example.contracts.DecodeException;
import com.example.contracts.Decoder;
import com.example.contracts.Event;
import com.example.contracts.Message;
import com.example.contracts.SchemaId;
import com.example.contracts.SchemaLookup;
import com.example.contracts.Symbol;
import com.example.contracts.Table;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Runs the cases of tests/vectors/README.md. Its arguments are each contract's class, the cases and the schemas. */
public final class Driver {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final JsonNode test;
  private final SchemaLookup lookup;

  private Driver(JsonNode test, JsonNode schemas) {
    this.test = test;
    lookup = test.path("registry").asBoolean(true)
        ? (id, subject) -> Optional.ofNullable(schemas.path(key(id)).textValue())
        : SchemaLookup.NONE;
  }

  public static void main(String[] arguments) throws Exception {
    JsonNode classes = JSON.readTree(Path.of(arguments[0]).toFile());
    JsonNode schemas = JSON.readTree(Path.of(arguments[2]).toFile());
    var out = new PrintStream(System.out, true, UTF_8);
    for (String line : Files.readAllLines(Path.of(arguments[1]))) {
      JsonNode test = JSON.readTree(line);
      Map<String, ?> result;
      try {
        result = new Driver(test, schemas).run(Class.forName(classes.get(test.get("contract").asText()).asText()));
      } catch (DecodeException error) {
        String kind = error.kind().name().toLowerCase(Locale.ROOT).replace('_', '-');
        var causes = Stream.<Throwable>iterate(error, it -> it != null, Throwable::getCause).map(Throwable::getMessage);
        result = Map.of("error", kind, "path", error.path(), "message", String.join("; ", causes.toList()));
      }
      out.println(JSON.writeValueAsString(result));
    }
  }

  private static String key(SchemaId id) {
    if (id instanceof SchemaId.Fingerprint print) {
      return "fingerprint:" + HexFormat.of().toHexDigits(print.value());
    }
    return id instanceof SchemaId.Id number ? "id:" + number.value() : "guid:" + ((SchemaId.Guid) id).value();
  }

  @SuppressWarnings("unchecked")
  private Map<String, ?> run(Class<?> event) throws NoSuchMethodException {
    if (System.getenv("EVENTPACT_REGISTRY_URL") != null) {
      Object decoded = call(event.getMethod("decode", byte[].class), null, (Object) bytes(test.get("value")));
      return Collections.singletonMap("event", shown(decoded));
    }
    var decoder = ((Decoder<Object, Event<Object>>) call(event.getMethod("decoder"), null)).lookup(lookup);
    if (test.has("key")) {
      return Map.of("key", shown(decoder.decodeKey(bytes(test.get("key")))));
    }
    if (test.has("messages")) {
      return table(decoder);
    }
    return Collections.singletonMap("event", shown(decoder.decode(bytes(test.get("value")))));
  }

  private Map<String, ?> table(Decoder<Object, Event<Object>> decoder) {
    var table = new Table<Object, Object>();
    var changes = new ArrayList<String>();
    for (JsonNode sent : test.get("messages")) {
      var message = new Message(bytes(sent.path("key")), bytes(sent.path("value")));
      sent.get("headers").forEach(header -> message.header(header.get(0).asText(), bytes(header.get(1))));
      if (sent.hasNonNull("offset")) {
        message.at(sent.get("partition").asInt(), sent.get("offset").asLong());
      }
      var change = table.apply(decoder.read(message));
      changes.add(change.map(it -> it.getClass().getSimpleName().toLowerCase(Locale.ROOT)).orElse(null));
    }
    var rows = table.asMap().entrySet().stream().map(row -> List.of(row.getKey(), row.getValue()));
    return Map.of("changes", changes, "rows", shown(rows.toList()));
  }

  private Object shown(Object value) {
    if (value instanceof Optional<?> optional) {
      return optional.map(this::shown).orElse(null);
    } else if (value instanceof List<?> list) {
      return list.stream().map(this::shown).toList();
    } else if (value instanceof Map<?, ?> map) {
      var entries = new HashMap<Object, Object>();
      map.forEach((key, item) -> entries.put(key, shown(item)));
      return entries;
    } else if (value instanceof Symbol symbol) {
      return symbol.symbol();
    } else if (value instanceof Record record) {
      var values = new ArrayList<Object>();
      for (var component : record.getClass().getRecordComponents()) {
        values.add(shown(call(component.getAccessor(), record)));
      }
      return value instanceof Branch branch ? Map.of(branch.branch(), values.get(0)) : values;
    } else if (value instanceof ClaimCheck<?> check) {
      var parts = new ArrayList<Object>(List.of(check.uri(), check.sha256(), check.size()));
      JsonNode bodies = test.path("bodies");
      if (bodies.has(check.sha256())) {
        String prefix = check.uri().replaceFirst("[^/]*$", "");
        parts.add(shown(check.fetch(uri -> bytes(bodies.path(uri.replace(prefix, ""))))));
      }
      return parts;
    } else if (value instanceof Bytes bytes) {
      return Base64.getEncoder().encodeToString(bytes.toByteArray());
    } else if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    } else if (value instanceof LocalTime time) {
      return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
    } else if (value instanceof LocalDateTime local) {
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(local);
    }
    return value instanceof Boolean ? value : value.toString();
  }

  private static byte[] bytes(JsonNode hex) {
    return hex.isTextual() ? HexFormat.of().parseHex(hex.asText()) : null;
  }

  private static Object call(Method method, Object target, Object... arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException error) {
      throw error.getCause() instanceof DecodeException cause ? cause : new IllegalStateException(error);
    } catch (IllegalAccessException error) {
      throw new IllegalStateException(error);
    }
  }
}
