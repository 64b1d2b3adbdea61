//! Every key of the format, in one table: the reader checks files against it, and the editor's schema is made from it.

use super::{Capture, Cleanup, OnViolation, RuleLevel};
use crate::schema::{
    Classification, Compatibility, Envelope, Format, Framing, KeyFormat, Kind, Scope, Status,
    Strategy, Stream, Word,
};
use Holds::*;

pub struct Section {
    /// Fits "... has no key".
    pub name: &'static str,
    pub keys: &'static [Key],
}

pub struct Key {
    pub name: &'static str,
    pub holds: Holds,
    pub required: bool,
    pub doc: &'static str,
}

pub enum Holds {
    Text,
    TextList,
    Flag,
    Count,
    Anything,
    Nothing,
    TypeName,
    Words(fn() -> Vec<&'static str>),
    Keys(&'static Section),
    ListOf(&'static Holds),
    /// A list, or one item that stands for a list of one.
    OneOrMore(&'static Holds),
    /// The user's names, each with such a value.
    Named(&'static Holds),
    Either(&'static Holds, &'static Holds),
}

const fn key(name: &'static str, holds: Holds, doc: &'static str) -> Key {
    Key { name, holds, required: false, doc }
}

const fn required(name: &'static str, holds: Holds, doc: &'static str) -> Key {
    Key { name, holds, required: true, doc }
}

fn words<W: Word>() -> Vec<&'static str> {
    W::ALL.iter().map(|word| word.word()).collect()
}

macro_rules! sections {
    ($($section:ident $name:literal [$($key:expr),* $(,)?])*) => {
        $(pub static $section: Section = Section { name: $name, keys: &[$($key),*] };)*
    };
}

const FORMAT: Key =
    key("format", Words(words::<Format>), "The encoding on the topic. Default: avro.");
const FRAMING: Key =
    key("framing", Words(words::<Framing>), "How a message names its schema. Default: confluent.");
const COMPATIBILITY: Key = key(
    "compatibility",
    Words(words::<Compatibility>),
    "Who must read whom across revisions. Default: full_transitive.",
);
const PARTITIONS: Key = key("partitions", Count, "The topic's partition count.");
const MAX_EVENT_BYTES: Key =
    key("max_event_bytes", Count, "The largest event that may be written. Default: 1000000.");
const DESCRIPTION: Key = key("description", Text, "Documentation, carried into every output.");
const WIRE_NAME: Key = key(
    "wire_name",
    Text,
    "The full Avro or Protobuf name, to adopt a schema that is already published.",
);
const RESERVED: Key = key(
    "reserved",
    Named(&Count),
    "Protobuf numbers that an adopted schema used before, each with its name.",
);
const AVRO: Key = key("avro", Keys(&AVRO_FORM), "How an adopted Avro schema spells this type.");
const GIT: Key =
    required("git", Text, "The repository's URL, or its folder relative to the project.");
const REF: Key =
    key("ref", Text, "A branch, a tag or a commit's full id. Default: the default branch.");
const WHERE: Key = key("where", Text, "Only rows that match this condition count.");
const JOIN_DOC: &str = "Alias to the equality that reaches at most one row.";
const SELECT_DOC: &str =
    "Field to expression or nested source. A field left out takes the column of its name.";

sections! {
    PROJECT "the project" [
        required("eventpact", Count, "The format's version: 1."),
        key("namespace", Text, "Full names are <namespace>.<contract>.v<N>.<Type>."),
        key("imports", OneOrMore(&Either(&Text, &Keys(&GIT_IMPORT))), "Other services' projects or lock files: paths, or git repositories."),
        key("consumer", Keys(&IDENTITY), "Who this project is to the producers that list its repository."),
        key("consumes", Named(&Either(&TextList, &Nothing)), "The imported contracts that this project reads, each with its field paths. With no list, every field."),
        key("consumers", OneOrMore(&Keys(&GIT_CONSUMER)), "The repositories of consumers that declare what they read."),
        key("languages", TextList, "What `generate` writes types in: rust, python, typescript, java, go. Default: rust."),
        key("teams", Named(&Keys(&TEAM)), "The teams that own and read contracts."),
        key("defaults", Keys(&DEFAULTS), "Settings for contracts that do not give their own."),
        key("database", Keys(&DATABASE), "The database that sources read."),
        key("joiners", TextList, "The stream processors that every job must suit: flink, ksqldb. Default: each that can run it."),
        key("rules", Named(&Words(words::<RuleLevel>)), "The level of each design rule."),
    ]
    GIT_IMPORT "a git import" [
        GIT, REF,
        key("path", Text, "The project, its lock folder or one lock file. Default: the root if it has an eventpact.yaml, else contracts."),
    ]
    GIT_CONSUMER "a consumer repository" [
        GIT, REF,
        key("path", Text, "The consumer's project. Default: the root if it has an eventpact.yaml, else contracts."),
        key("team", Text, "The consumer's team, whichever the repository claims."),
        key("name", Text, "The consumer's name, whichever the repository claims. The team gets the consumer group of this name."),
    ]
    IDENTITY "`consumer`" [
        required("name", Text, "The name by which producers' findings know it."),
        required("team", Text, "The team that runs it, as its producers name that."),
    ]
    TEAM "a team" [
        required("contact", Text, "Where to reach the team; findings show it."),
        key("reviewers", TextList, "CODEOWNERS handles."),
        key("principals", TextList, "Kafka principals."),
        key("database_roles", TextList, "The roles or users that fetch claim checks from the database. Default: the team's name."),
    ]
    DEFAULTS "`defaults`" [FORMAT, FRAMING, COMPATIBILITY, PARTITIONS, MAX_EVENT_BYTES]
    DATABASE "`database`" [
        required("dialect", Words(|| vec!["postgres", "mysql", "mariadb", "sqlite"]), "The database engine."),
        key("ddl", TextList, "Dump files and migration folders, relative to the project."),
        key("migrate", Keys(&MIGRATE), "How your migration tool is run on a scratch database, for the snapshot and for rehearsals."),
        key("functions", TextList, "Immutable PostgreSQL functions that the DDL does not show, as in `slug(text) returns text`."),
        key("tables", Named(&Keys(&FIGURES)), "What the DDL cannot tell about each table."),
        key("outbox", Keys(&OUTBOX), "Where events are written, and how long they stay."),
    ]
    MIGRATE "`migrate`" [
        required("command", Text, "A shell command that brings the database in DATABASE_URL up to date."),
        required("migrations", TextList, "The folders and files that decide what it does, relative to the project. `*` and `**` match names and folders."),
        key("folder", Text, "Where it runs, relative to the project. Default: the project's folder."),
        key("env", TextList, "The environment variables that it gets, besides PATH, HOME and the like."),
        key("extensions", TextList, "PostgreSQL extensions that only a superuser may create. They are created before it runs."),
    ]
    FIGURES "a table" [key("rows", Count, "How many rows it has."), key("writes_per_day", Count, "How often it changes.")]
    OUTBOX "`outbox`" [
        key("cleanup", Words(words::<Cleanup>), "What happens to an event's row once it is in the log. Default: keep."),
        key("max_fan_out", Count, "On PostgreSQL, the most rows that a commit follows one join to. More are left to a drain. Default: 1000."),
        key("schema", Text, "The outbox's schema on PostgreSQL, and its prefix elsewhere. Default: eventpact."),
    ]
    SHARED "a file of shared types" [key("types", Named(&Keys(&TYPE)), "Types that every contract can use.")]
    TESTS "a file of tests" [
        key("contract", Text, "The contract that is tested. Default: the one in the file of the same name without `.test`."),
        required("tests", Named(&Keys(&TEST)), "The tests of `eventpact test`, by name."),
    ]
    TEST "a test" [
        key("rows", Named(&ListOf(&Named(&Anything))), "By table, the rows to insert."),
        key("statements", TextList, "SQL to run on those rows. The events are then the ones that it causes."),
        key("events", ListOf(&Named(&Anything)), "The expected events. `eventpact test --update` writes them."),
    ]
    CONTRACT "a contract" [
        required("contract", Text, "The contract's name, in lower snake case."),
        key("version", Count, "The major version. A breaking change is a new one, on its own topic. Default: 1."),
        DESCRIPTION,
        required("owner", Text, "The team that answers for the contract."),
        required("topic", Text, "The Kafka topic, which no other contract has."),
        key("status", Words(words::<Status>), "Where the contract is in its life. Default: active."),
        key("sunset", Text, "The date from which a deprecated contract may be retired."),
        key("kind", Words(words::<Kind>), "Whole state, one change, or a state with a reason. Default: fact."),
        key("reasons", TextList, "A composite's reason symbols. The first is used when none is given."),
        key("scope", Words(words::<Scope>), "Whether other teams may consume it. Default: external."),
        required("key", TextList, "A list of required fields, or `generated` for a UUID per event."),
        key("key_format", Words(words::<KeyFormat>), "How the key is written. Default: text."),
        key("stream", Words(words::<Stream>), "Default: changelog for facts and composites, else append_only."),
        key("envelope", Words(words::<Envelope>), "What wraps the state. Default: none."),
        FORMAT, FRAMING, COMPATIBILITY,
        key("registry", Keys(&REGISTRY), "The subject and level in a schema registry."),
        PARTITIONS,
        key("retention", Text, "How long the topic keeps events: a duration such as 7d, or forever."),
        MAX_EVENT_BYTES,
        key("access", Keys(&ACCESS), "Who may read the topic."),
        key("consumers", Named(&Keys(&CONSUMER)), "Who reads the topic, and which fields."),
        key("waive", ListOf(&Keys(&WAIVER)), "Findings that are accepted in review."),
        WIRE_NAME, RESERVED,
        key("types", Named(&Keys(&TYPE)), "Records, enums and unions that the fields use."),
        required("fields", Named(&Either(&TypeName, &Keys(&FIELD))), "The event's public fields, each as `name: type`."),
        key("source", Keys(&SOURCE), "How events are made from private tables, or from other streams."),
    ]
    REGISTRY "`registry`" [
        key("subject", Text, "The value's subject, where no strategy gives it."),
        key("strategy", Words(words::<Strategy>), "How the subject is named. Default: topic."),
        key("compatibility", Words(words::<Compatibility>), "The level that the registry enforces."),
    ]
    ACCESS "`access`" [
        key("readers", TextList, "The teams that may read, besides the owner."),
        key("classification", Words(words::<Classification>), "How guarded the data is."),
    ]
    CONSUMER "a consumer" [
        required("team", Text, "The team that runs it."),
        key("uses", TextList, "Field paths such as lines.quantity. Default: every field."),
    ]
    WAIVER "a waiver" [
        required("rule", Text, "The id of the finding's rule."),
        key("path", Text, "The finding's path, if it has one."),
        required("reason", Text, "Why the finding is acceptable."),
        key("revision", Count, "The revision that makes the change, so that the waiver covers no later one."),
        key("digest", Text, "For a change of data, which has no revision: the digest in the finding's help."),
    ]
    TYPE "a type" [
        key("fields", Named(&Either(&TypeName, &Keys(&FIELD))), "A record's fields."),
        key("symbols", TextList, "An enum's symbols."),
        key("default", Text, "The symbol that readers take for one they do not know."),
        key("one_of", Named(&Either(&TypeName, &Keys(&BRANCH))), "A union's branches, each as `name: type`."),
        key("numbers", Named(&Count), "Pins the Protobuf numbers of an enum's symbols."),
        DESCRIPTION, WIRE_NAME, RESERVED,
    ]
    FIELD "a field" [
        required("type", TypeName, "The field's type, such as string or list<Line>."),
        key("optional", Flag, "Whether it may be null."),
        key("default", Anything, "The value that readers take when an event lacks the field."),
        DESCRIPTION,
        key("aliases", TextList, "Its former names."),
        key("deprecated", Either(&Flag, &Text), "True, or advice on what to read instead."),
        key("pii", Flag, "Whether it holds personal data."),
        key("claim_check", Flag, "Whether the value is stored outside the event."),
        key("number", Count, "Pins the Protobuf number."),
        key("min", Anything, "The least value of a number."),
        key("max", Anything, "The greatest value of a number."),
        key("max_length", Count, "The most characters of a string, or bytes."),
        key("max_items", Count, "The most elements of a list or map."),
        key("pattern", Text, "A regular expression that a string must contain a match of."),
        AVRO,
    ]
    AVRO_FORM "`avro`" [
        key("null_at", Either(&Count, &ListOf(&Count)), "The index of null in each union of the type, outermost first."),
        key("fixed_name", Text, "The full name of the type's `fixed`."),
        key("logical_type", Text, "A logical type that eventpact has no type for."),
        key("precision", Count, "Of the logical type `decimal`."),
        key("scale", Count, "Of the logical type `decimal`."),
    ]
    BRANCH "a branch" [
        required("type", TypeName, "The branch's type."),
        DESCRIPTION,
        key("number", Count, "Pins the Protobuf number."),
        AVRO,
    ]
    SOURCE "`source`" [
        key("table", Text, "The root table: one event per row."),
        key("contract", Text, "The driving stream: one event per event."),
        key("time", Text, "The driving event's time, at which facts are joined."),
        WHERE,
        key("join", Named(&Either(&Text, &Keys(&JOIN))), JOIN_DOC),
        key("select", Named(&Either(&Text, &Keys(&NESTED))), SELECT_DOC),
        key("capture", Words(words::<Capture>), "How changes become events. commit and log need PostgreSQL. Default: commit there, else queue."),
        key("on_violation", Words(words::<OnViolation>), "What a row that cannot be expressed does. Default: reject."),
    ]
    JOIN "a join" [
        required("match", Text, "Equalities joined by `and`."),
        key("optional", Flag, "Makes it a left join."),
        key("many", Flag, "In a nested source: it may find several rows, and each of them counts."),
        key("table", Text, "The table, where it differs from the alias."),
        key("contract", Text, "In a source from streams: the fact contract, where it differs from the alias."),
    ]
    NESTED "a nested source" [
        key("table", Text, "The child table."),
        key("alias", Text, "Its name in expressions, where that differs from the table's."),
        key("match", Text, "The equalities that tie its rows to the parent."),
        WHERE,
        key("join", Named(&Either(&Text, &Keys(&JOIN))), JOIN_DOC),
        key("select", Named(&Either(&Text, &Keys(&NESTED))), SELECT_DOC),
        key("key", Text, "A map's key."),
        key("value", Either(&Text, &Keys(&NESTED)), "An element, a map's value, or an aggregate."),
        key("order_by", TextList, "A list's order, and which rows `limit` keeps. Default: the child's primary key."),
        key("limit", Count, "Keeps only the first rows. With 1, the row can fill a record or a scalar."),
    ]
}
