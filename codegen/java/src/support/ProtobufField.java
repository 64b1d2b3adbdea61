package contracts;

import static com.google.protobuf.WireFormat.WIRETYPE_FIXED32;
import static com.google.protobuf.WireFormat.WIRETYPE_FIXED64;
import static com.google.protobuf.WireFormat.WIRETYPE_LENGTH_DELIMITED;
import static com.google.protobuf.WireFormat.WIRETYPE_VARINT;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.util.function.Consumer;

/** One field as Protobuf's stream reads it, linked to the later ones of its number. Null stands for none. */
final class ProtobufField {
  /** A map's entry, or a timestamp. */
  static final Definition PAIR = numbers(2);
  /** The message around what Protobuf cannot nest. */
  static final Definition WRAPPER = numbers(1);
  private static final ProtobufField ZERO = new ProtobufField(WIRETYPE_VARINT, 0, 0);

  final int wireType;
  /** A number's bits, or the length of what lies at {@link #start}. */
  final long bits;
  final int start;
  private ProtobufField next;
  private ProtobufField last = this;

  private ProtobufField(int wireType, long bits, int start) {
    this.wireType = wireType;
    this.bits = bits;
    this.start = start;
  }

  /** Its members have no names, so they add nothing to a path. */
  private static Definition numbers(int count) {
    var members = new Member[count];
    for (int index = 0; index < count; index++) {
      members[index] = new Member("", index, index + 1, null, false, false, null, null);
    }
    var definition = new Definition(Type.Kind.RECORD);
    definition.setMembers(members);
    return definition;
  }

  static ProtobufField whole(byte[] bytes, int start) {
    return new ProtobufField(WIRETYPE_LENGTH_DELIMITED, bytes.length - start, start);
  }

  /** The fields of a message that may come in several pieces, by member. A union keeps only its last branch. */
  static ProtobufField[] split(byte[] bytes, ProtobufField pieces, Definition definition) {
    var found = new ProtobufField[definition.members.length];
    Member previous = null;
    for (ProtobufField piece = pieces; piece != null; piece = piece.next) {
      CodedInputStream input = piece.expect(WIRETYPE_LENGTH_DELIMITED).open(bytes);
      Member member = null;
      try {
        for (int tag; (tag = input.readTag()) != 0; member = null) {
          member = definition.numbered(WireFormat.getTagFieldNumber(tag));
          if (member == null) {
            if (!input.skipField(tag)) {
              throw new IOException("a group ends that never began");
            }
            continue;
          }
          if (definition.kind == Type.Kind.UNION && previous != null && previous != member) {
            found[previous.index()] = null;
          }
          previous = member;
          ProtobufField field = piece.read(input, WireFormat.getTagWireType(tag));
          ProtobufField first = found[member.index()];
          if (first == null) {
            found[member.index()] = field;
          } else {
            first.last.next = field;
            first.last = field;
          }
        }
      } catch (IOException error) {
        throw member == null || member.name().isEmpty() ? damaged() : damaged().within(member);
      }
    }
    return found;
  }

  /** The value of a scalar, which is zero or empty if it is absent. */
  static ProtobufField last(ProtobufField found, int wireType) {
    ProtobufField last = ZERO;
    for (ProtobufField field = found; field != null; field = field.next) {
      last = field.expect(wireType);
    }
    return last;
  }

  /** Makes it stand alone, as an item of a list does. Returns the next one. */
  ProtobufField detach() {
    ProtobufField rest = next;
    next = null;
    return rest;
  }

  void unpack(byte[] bytes, int itemType, Consumer<ProtobufField> each) {
    CodedInputStream input = open(bytes);
    try {
      while (!input.isAtEnd()) {
        each.accept(read(input, itemType));
      }
    } catch (IOException error) {
      throw damaged();
    }
  }

  boolean isZero() {
    return (int) bits == 0;
  }

  private CodedInputStream open(byte[] bytes) {
    return CodedInputStream.newInstance(bytes, start, (int) bits);
  }

  /** The next value inside this field. */
  private ProtobufField read(CodedInputStream input, int type) throws IOException {
    long value = switch (type) {
      case WIRETYPE_VARINT, WIRETYPE_LENGTH_DELIMITED -> input.readRawVarint64();
      case WIRETYPE_FIXED32 -> input.readRawLittleEndian32();
      case WIRETYPE_FIXED64 -> input.readRawLittleEndian64();
      default -> throw new IOException("no field has this wire type");
    };
    var field = new ProtobufField(type, value, start + input.getTotalBytesRead());
    if (type == WIRETYPE_LENGTH_DELIMITED) {
      input.skipRawBytes(value == (int) value ? (int) value : -1);
    }
    return field;
  }

  private ProtobufField expect(int wanted) {
    if (wireType != wanted) {
      throw DecodeException.malformed("the wire type " + wireType + " was written, and the reader needs " + wanted);
    }
    return this;
  }

  private static DecodeException damaged() {
    return DecodeException.malformed("the bytes are not Protobuf, or end inside a value");
  }
}
