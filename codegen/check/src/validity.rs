//! The ids of findings about one revision by itself. Each message carries its own remedy, so a sentence is page enough.

/// Its name, the manual's page about it, and its ids with what they mean.
pub type Group = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

#[rustfmt::skip]
pub static GROUPS: &[Group] = &[
    ("Files and contracts", "contracts.md", &[
        ("access-denied", "A consumer's team may not read the contract, or the contract is internal to another team."),
        ("conflicting-settings", "Two settings cannot both hold, or one needs another that is missing."),
        ("duplicate-key", "A YAML map has a key twice."),
        ("duplicate-name", "Two contracts, topics, subjects, types, symbols or aliases have one name, or a table has that of one of the outbox's."),
        ("invalid-constraint", "A constraint does not fit its field's type, or allows no value."),
        ("invalid-default", "A default is not a value of its field's type, or breaks a constraint."),
        ("invalid-key", "A key is not made of required strings, integers, UUIDs, dates, timestamps or enums, or not of the root table's columns."),
        ("invalid-name", "A name is one that Avro, Protobuf, Kafka or the database cannot take."),
        ("invalid-number", "A pinned Protobuf number is taken, or is one that Protobuf keeps for itself."),
        ("invalid-type", "A type is misspelt, has no members, or has no finite value."),
        ("invalid-union", "A union is one that Avro cannot write."),
        ("invalid-value", "A key holds another kind of value than it takes."),
        ("invalid-yaml", "A file is not one YAML document."),
        ("limit-exceeded", "An input is past one of the stated limits."),
        ("missing-key", "A required key is missing."),
        ("newer-format", "A project or lock was written for a newer eventpact."),
        ("unknown-contract", "A reference names no contract, or one of several versions."),
        ("unknown-field", "A consumer or a mapping names a field that the contract does not have."),
        ("unknown-file", "A YAML file in the project is neither a contract nor a file of shared types."),
        ("unknown-key", "A key is not part of the format."),
        ("unknown-rule", "`rules` names no design rule."),
        ("unknown-team", "A team is not declared in eventpact.yaml."),
        ("unknown-type", "A type is neither built in nor declared."),
        ("unreadable-file", "A file is missing, cannot be read, or is not UTF-8."),
    ]),
    ("DDL", "ddl.md", &[
        ("duplicate-migration", "Two migrations have one version."),
        ("empty-ddl", "A listed file is empty, or a folder has no migrations."),
        ("procedural-ddl", "A procedural block changes a table, and cannot be replayed."),
        ("skipped-migration", "A file in a migration folder is not replayed."),
        ("stale-snapshot", "The snapshot is not the schema that the migrations or the database have, or that could not be checked."),
        ("unreadable-ddl", "A statement that may touch a table is not understood."),
    ]),
    ("Mappings", "mappings.md", &[
        ("ambiguous-column", "Several tables in scope have a column of this name."),
        ("duplicate-alias", "Two tables in one scope have one name."),
        ("forbidden-input", "A source reads a stream that its team may not read."),
        ("invalid-capture", "The database or a mapped table cannot honour this `capture` or `on_violation`."),
        ("invalid-event-time", "A stream source's `time` is not a required instant of the driving event."),
        ("invalid-expression", "An expression cannot be parsed, or misuses a function."),
        ("joiner-limit", "Flink or ksqlDB cannot give exactly the events that the mapping describes."),
        ("invalid-literal", "A constant is not a value of the type that it is used as."),
        ("invalid-match", "A `match` is not a set of equalities that tie a table to an earlier one."),
        ("invalid-nested-source", "A nested source's keys do not fit its field's type."),
        ("invalid-order", "An `order_by` gives no fixed order."),
        ("invalid-source", "This kind of contract cannot have this source."),
        ("key-not-unique", "The key's columns are not a unique key of the root table."),
        ("lossy-conversion", "A column's values may not fit the field, and there is no `cast`."),
        ("map-key-not-unique", "Two child rows can give a map the same key."),
        ("misplaced-aggregate", "An aggregate stands outside a nested source."),
        ("missing-database", "A source reads tables, and the project has no `database` or no `ddl`."),
        ("multiplying-join", "A join can reach more than one row."),
        ("nondeterministic-expression", "An expression depends on the clock, the session or other rows."),
        ("nullable-value", "A value can be null, and its field is required."),
        ("type-mismatch", "A value's type does not convert to the one that is needed."),
        ("unknown-alias", "An expression names a table that is not in scope."),
        ("unknown-column", "A mapping reads a column that the DDL does not leave. A migration that dropped or renamed it is shown."),
        ("unknown-function", "An expression calls a function that mappings do not have."),
        ("unknown-label", "A constant is not a label of the database's enum."),
        ("unknown-symbol", "A database enum has a label that the contract's enum lacks."),
        ("unknown-table", "A mapping reads a table that the DDL does not leave."),
        ("unmapped-field", "A field has no value in `select`, and no column of its name."),
        ("unsupported-expression", "An expression uses SQL that mappings do not have."),
    ]),
    ("Tests", "rehearsals.md", &[
        ("invalid-test", "A test names no mapped contract, or the database refuses its rows or statements."),
        ("test-failed", "A mapping gives other events than its test expects."),
    ]),
    ("Builds and commands", "commands.md", &[
        ("base-invalid", "The base has errors of its own, so parts of it are compared by their locks alone."),
        ("base-unreadable", "The project is in a git repository that git cannot read, so the lock was not compared with the committed one."),
        ("internal-error", "eventpact generated code that does not compile, which is a fault in eventpact."),
        ("invalid-derive", "A derive given to the builder is not a path."),
        ("invalid-event", "The input of `encode` or `decode` is not an event of the contract."),
        ("missing-feature", "The build needs a Cargo feature that is off."),
        ("short-fact-history", "A joined fact is kept for a shorter time than the stream that it enriches, so a replay misses facts."),
        ("unknown-schema", "An event names a schema that the lock does not have."),
        ("unlocked-revision", "A command that releases a contract was given a revision that is not locked."),
        ("unsupported-dialect", "The engine cannot do what the project asks of its outbox."),
        ("unwatched-folder", "The project's folder holds Cargo's output, so Cargo cannot watch it for new files."),
    ]),
];

pub fn page(id: &str) -> Option<String> {
    GROUPS.iter().find_map(|(_, manual, ids)| {
        let (_, meaning) = ids.iter().find(|(known, _)| *known == id)?;
        Some(format!("{meaning}\n\nThe finding's help gives the remedy, and docs/{manual} the rules. It cannot be waived.\n"))
    })
}
