import static com.example.contracts.DecodeException.Kind.MALFORMED;
import static com.example.contracts.DecodeException.Kind.UNAVAILABLE;
import static com.example.contracts.DecodeException.Kind.UNKNOWN_SCHEMA;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.example.contracts.Change;
import com.example.contracts.ClaimCheck;
import com.example.contracts.DecodeException;
import com.example.contracts.KafkaDeserializer;
import com.example.contracts.Message;
import com.example.contracts.Registry;
import com.example.contracts.SchemaId;
import com.example.contracts.Table;
import com.example.contracts.class_.v1.ClassEnvelope;
import com.example.contracts.class_.v1.ClassKey;
import com.example.contracts.largest.v1.Largest;
import com.example.contracts.letter.v1.LetterTextBody;
import com.example.contracts.note.v1.Note;
import com.example.contracts.note.v1.NoteKey;
import com.example.contracts.wide.v1.Wide;
import com.example.contracts.word.v1.Word;
import com.example.contracts.word.v1.WordKey;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** Uses the code that limits.rs generates as a program would, and ends with an error where it falls short. */
@SuppressWarnings("deprecation")
public final class Checks {
  private static final String SCHEMA = "{'type':'record','name':'Note','fields':[{'name':'id','type':'int'}]}";
  private static final Optional<Note> SEVEN = Optional.of(new Note(7));

  private Checks() {}

  public static void main(String[] arguments) throws Exception {
    limits();
    changes();
    text();
    strings();
    schemas();
    chainedSchema();
    kafka();
    registry();
    bodies();
    System.out.println("checked");
  }

  private static void limits() throws IOException {
    Largest largest = Largest.decoder().schemaIds(0).decode(Files.readAllBytes(Path.of("largest.bin"))).get();
    same(List.of(123L, "S2999", "hunter2"), List.of(largest.f123(), largest.many().name(), largest.secret()));
    byte[] bytes = Files.readAllBytes(Path.of("wide.bin"));
    Wide wide = Wide.decoder().schemaIds(0).decode(bytes).get();
    same(List.of(1499L, "S3000", "hunter2"), List.of(wide.f1499(), wide.many().symbol(), wide.secret()));
    same(wide, Wide.decoder().schemaIds(0).decode(bytes).get());
    same(true, wide.toString().contains("secret=<pii>") && largest.toString().contains("secret=<pii>"));
    // This writer lacks the field whose default is longer than a constant.
    var fields = new StringBuilder();
    for (int index = 0; index < 124; index++) {
      fields.append(index == 0 ? "" : ",").append("{\"name\":\"f" + index + "\",\"type\":\"long\"}");
    }
    String older = "{\"type\":\"record\",\"name\":\"Largest\",\"fields\":[" + fields + "]}";
    byte[] zeros = new byte[5 + 124];
    same("\u00e9\"\\".repeat(20_000), Largest.decoder().learn(new SchemaId.Id(0), older).decode(zeros).get().secret());
  }

  private static void changes() {
    byte[] value = json("{'op':'UPDATE','before':{'id':1},'after':{'id':1,'toString':9,'email':'hunter2'}}");
    var received = ClassEnvelope.decoder().read(new Message(json("1"), value).header("eventpact-sequence", json("4")));
    var update = (Change.Update<com.example.contracts.class_.v1.Class>) Change.of(received);
    same(Optional.of(List.of("toString", "email")), update.changedFields());
    var state = update.state();
    same(List.of(1, 9, 3, 4, 5, 6),
        List.of(state.class_(), state.toString_(), state.hashCode_(), state.decode(), state.decoder_(), state.yield()));
    same("override", state.equals().branch());
    same(false, (received + " " + update).contains("hunter2"));

    var table = new Table<ClassKey, com.example.contracts.class_.v1.Class>();
    same(Optional.of(new Change.Insert<>(state)), table.apply(received));
    same(Optional.of(state), table.get(ClassKey.decode(json("1"))));
    same(Optional.empty(), table.apply(received));
    table.retain((key, kept) -> false);
    same(Map.of(), table.asMap());
    same(true, table.apply(received).isPresent());
  }

  /** The ends of each range of UTF-8, and what lies just beyond them. */
  private static void text() {
    Function<String, byte[]> event = hex -> HexFormat.of().parseHex(
        HexFormat.of().formatHex(json("{'op':'INSERT','after':{'id':1,'email':'")) + hex + "227d7d");
    var ends = ClassEnvelope.decode(event.apply("c280e0a080ed9fbff0908080f48fbfbf")).get().after().get();
    same(Optional.of("\u0080\u0800\ud7ff\ud800\udc00\udbff\udfff"), ends.email());
    for (String bad : List.of("c0af", "e09fbf", "eda080", "f08fbfbf", "f4908080")) {
      fails(MALFORMED, "UTF-8", () -> ClassEnvelope.decode(event.apply(bad)));
    }
    fails(MALFORMED, "after.email", () -> ClassEnvelope.decode(event.apply("5c7564383030")));
  }

  /** Runs of ASCII of every length, among sequences that are whole, cut short or no character. */
  private static void strings() {
    String[] pieces = {"61", "7f", "616263", "6162636465666768", "c280", "c3bf", "c480", "efbfbd", "c3", "a9", "c1bf"};
    var random = new Random(1);
    for (int round = 0; round < 20_000; round++) {
      var hex = new StringBuilder();
      int kinds = 1 + random.nextInt(pieces.length);
      random.ints(random.nextInt(8), 0, kinds).forEach(piece -> hex.append(pieces[piece]));
      // The number after the text starts as the rest of a sequence would.
      byte[] value = HexFormat.of().parseHex(HexFormat.of().toHexDigits((byte) hex.length()) + hex + "8001");
      try {
        String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(value, 1, hex.length() / 2)).toString();
        same(Optional.of(new Word(text, 64)), Word.decode(value));
      } catch (CharacterCodingException error) {
        fails(MALFORMED, "`text`: the text is not UTF-8", () -> Word.decode(value));
      }
    }
    fails(MALFORMED, "surrogate", () -> WordKey.decode(json("['\\ud800',1]")));
    Function<String, byte[]> counted = end -> HexFormat.of().parseHex("00" + "ff".repeat(9) + end);
    same(Long.MIN_VALUE, Word.decode(counted.apply("01")).get().count());
    for (String end : List.of("", "02", "8100")) {
      fails(MALFORMED, "`count`: a number is cut short, or has more", () -> Word.decode(counted.apply(end)));
    }
  }

  private static void schemas() {
    fails(UNAVAILABLE, "IllegalStateException", () -> Note.decoder().lookup((id, subject) -> {
      throw new IllegalStateException("s3cret");
    }).decode(note(1)));
    fails(UNAVAILABLE, "the look-up threw", () -> Note.decoder().lookup((id, subject) -> null).decode(note(1)));
    fails(UNKNOWN_SCHEMA, "EVENTPACT_REGISTRY_URL", () -> Note.decode(note(1)));
    same(SEVEN, Note.decoder().schemaIds(1).decode(note(1)));
    fails(UNKNOWN_SCHEMA, "registry id 2", () -> Note.decoder().schemaIds(1).decode(note(2)));
    same(SEVEN, Note.decoder().learn(new SchemaId.Id(2), SCHEMA.replace('\'', '"')).decode(note(2)));
  }

  /** Each record names the next before it is defined, which Avro's parser follows by recursion. */
  private static void chainedSchema() throws Exception {
    var chain = new StringBuilder("[");
    for (int link = 0; link < 500; link++) {
      chain.append("{'type':'record','name':'R" + link + "','fields':[{'name':'a','type':'R" + (link + 1) + "'}]},");
    }
    String schema = (chain + "{'type':'record','name':'R500','fields':[]}]").replace('\'', '"');
    Runnable learn = () -> Note.decoder().learn(new SchemaId.Id(1), schema);
    var task = new FutureTask<>(() -> fails(UNKNOWN_SCHEMA, "cannot be read", learn), null);
    new Thread(null, task, "small stack", 1 << 18).start();
    task.get();
  }

  private static void kafka() {
    try (var values = KafkaDeserializer.values(Note.decoder().schemaIds(1)); var keys = new KafkaDeserializer<>()) {
      same(SEVEN.get(), values.deserialize("note", note(1)));
      same(null, values.deserialize("note", null));
      var framed = new RecordHeaders().add("__value_schema_id", new byte[] {0, 0, 0, 0, 1});
      same(SEVEN.get(), values.deserialize("note", framed, new byte[] {14}));
      keys.configure(Map.of(KafkaDeserializer.EVENT_CLASS_CONFIG, Note.class.getName()), true);
      same(new NoteKey(7), keys.deserialize("note", json("7")));
      fails(MALFORMED, "not a tombstone", () -> values.deserialize("note", new byte[0]));
    }
  }

  private static void registry() throws Exception {
    var requests = new CopyOnWriteArrayList<String>();
    var server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    server.createContext("/base/schemas/ids/", exchange -> {
      String path = exchange.getRequestURI().getPath();
      requests.add(exchange.getRequestURI() + " " + exchange.getRequestHeaders().getFirst("Authorization"));
      byte[] body = path.endsWith("2") ? new byte[17 << 20] : reply(SCHEMA);
      exchange.getResponseHeaders().add("Location", "/base/schemas/ids/1");
      exchange.sendResponseHeaders(path.endsWith("3") ? 307 : 200, body.length);
      if (!path.endsWith("4")) {
        exchange.getResponseBody().write(body);
        exchange.close();
      }
    });
    server.createContext("/base/subjects/notes/versions", exchange -> {
      String path = exchange.getRequestURI().getPath();
      requests.add(path + " " + exchange.getRequestHeaders().getFirst("Authorization"));
      byte[] body = path.endsWith("versions") ? json("[1, 2]") : reply(path.endsWith("1") ? SCHEMA : "'string'");
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
      exchange.close();
    });
    server.start();
    var threads = Executors.newFixedThreadPool(8);
    try {
      String url = "http://127.0.0.1:" + server.getAddress().getPort() + "/base/";
      var registry = Registry.builder(url).bearerAuth("s3cret").context("staging").build();
      Callable<Optional<Note>> decode = () -> Note.decoder().lookup(registry).decode(note(1));
      for (var decoded : threads.invokeAll(Collections.nCopies(8, decode))) {
        same(SEVEN, decoded.get());
      }
      same(List.of("/base/schemas/ids/1?subject=:.staging: Bearer s3cret"), requests);
      fails(UNAVAILABLE, "16 MB", () -> Note.decoder().lookup(registry).decode(note(2)));
      fails(UNAVAILABLE, "redirects", () -> Note.decoder().lookup(registry).decode(note(3)));
      same(3, requests.size());

      requests.clear();
      var searched = Registry.builder(url).basicAuth("me", "s3cret").build();
      long print = SchemaNormalization.parsingFingerprint64(new Schema.Parser().parse(SCHEMA.replace('\'', '"')));
      same(true, searched.find(new SchemaId.Fingerprint(print), Optional.of("notes")).isPresent());
      same("/base/subjects/notes/versions/1 Basic bWU6czNjcmV0", requests.get(2));
      for (int again = 0; again < 2; again++) {
        same(Optional.empty(), searched.find(new SchemaId.Fingerprint(0), Optional.of("notes")));
      }
      same(6, requests.size());

      var hasty = Registry.builder(url.replace("//", "//me:s3cret@")).timeout(Duration.ofMillis(100)).build();
      fails(UNAVAILABLE, "no answer within", () -> Note.decoder().lookup(hasty).decode(note(4)));
    } finally {
      threads.shutdown();
      server.stop(0);
    }
  }

  /** A store is asked only for a body's URI. */
  private static void bodies() {
    ClaimCheck.Store down = uri -> {
      throw new IOException("s3cret");
    };
    String hash = "0".repeat(64);
    fails(UNAVAILABLE, hash, () -> LetterTextBody.claimCheck("eventpact://a.letter.v1/" + hash, hash, 1).fetch(down));
    fails(MALFORMED, "URI", () -> LetterTextBody.claimCheck("eventpact://../" + hash, hash, 1).fetch(down));
  }

  private static byte[] reply(String schema) {
    return json("{'schema':'" + schema.replace("'", "\\'") + "'}");
  }

  /** The note 7, framed with a registry id. */
  private static byte[] note(int id) {
    return new byte[] {0, 0, 0, 0, (byte) id, 14};
  }

  private static byte[] json(String text) {
    return text.replace('\'', '"').getBytes(UTF_8);
  }

  private static void same(Object expected, Object got) {
    if (!Objects.equals(expected, got)) {
      throw new AssertionError("expected " + expected + ", got " + got);
    }
  }

  private static void fails(DecodeException.Kind kind, String part, Runnable action) {
    try {
      action.run();
    } catch (DecodeException | SerializationException error) {
      same(kind, ((DecodeException) (error instanceof DecodeException ? error : error.getCause())).kind());
      if (error.getMessage().contains(part) && !error.getMessage().contains("s3cret")) {
        return;
      }
      throw error;
    }
    throw new AssertionError("expected a failure: " + part);
  }
}
