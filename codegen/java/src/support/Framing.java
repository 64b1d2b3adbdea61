package contracts;

import static contracts.DecodeException.malformed;

import java.nio.ByteBuffer;
import java.util.UUID;

/** The bytes before a body that name the writer's schema. For generated code. */
public enum Framing {
  /** Nothing. */
  NONE,
  /** A registry's id or GUID. */
  CONFLUENT,
  /** That, and the indexes of the first message in its file. */
  CONFLUENT_PROTOBUF,
  /** Avro's marker and a fingerprint. */
  SINGLE_OBJECT;

  /** The writer's schema, or null if none is named, and where the body starts. */
  record Frame(SchemaId writer, int start) {}

  /** {@code header} is where Confluent's newer serializers put the framing, or null. */
  Frame read(byte[] message, byte[] header) {
    if (this == NONE) {
      return new Frame(null, 0);
    }
    if (this == SINGLE_OBJECT) {
      if (message.length < 10 || message[0] != (byte) 0xC3 || message[1] != 1) {
        throw unframed(message, "`single_object` framing: the bytes C3 01 and a fingerprint");
      }
      return new Frame(new SchemaId.Fingerprint(Long.reverseBytes(ByteBuffer.wrap(message).getLong(2))), 10);
    }
    var bytes = ByteBuffer.wrap(header == null ? message : header);
    int magic = bytes.hasRemaining() ? bytes.get() : -1;
    SchemaId writer;
    if (magic == 0 && bytes.remaining() >= 4) {
      writer = new SchemaId.Id(Integer.toUnsignedLong(bytes.getInt()));
    } else if (magic == 1 && bytes.remaining() >= 16) {
      writer = new SchemaId.Guid(new UUID(bytes.getLong(), bytes.getLong()));
    } else {
      throw unframed(message, "`confluent` framing: the byte 00 and a registry id");
    }
    if (this == CONFLUENT_PROTOBUF) {
      skipIndexes(bytes);
    }
    return new Frame(writer, header == null ? bytes.position() : 0);
  }

  /** The first message is 00, or 02 00 in the long form: a count and an index, as Avro writes numbers. */
  private static void skipIndexes(ByteBuffer bytes) {
    int count = bytes.hasRemaining() ? bytes.get() : 1;
    if (count == 0) {
      return;
    }
    if (count % 2 != 0 || !bytes.hasRemaining()) {
      throw malformed("Protobuf message indexes are missing after the registry id");
    }
    if (count != 2 || bytes.get() != 0) {
      throw DecodeException.unknownSchema("the message indexes name a message other than the first in its file");
    }
  }

  private static DecodeException unframed(byte[] message, String expected) {
    String fault = message.length == 0 ? "is empty, which is not a tombstone; expected " : "does not start with ";
    return malformed("the message " + fault + expected);
  }
}
