//! A script's statements as a scratch database can run them. What concerns the server, its accounts or another database
//! is left out, since it changes no row and must not outlast a rehearsal.

use super::Facts;
use crate::ddl::Script;
use crate::ddl::read::cursor::Cursor;
use crate::ddl::read::split::{Form, Splitter, Statement};
use crate::ddl::read::tokens::{self, Token, TokenKind};
use eventpact_model::database::Dialect;
use eventpact_model::database::lineage::TableId;
use eventpact_model::diagnostic::Span;
use std::collections::BTreeSet;
use std::ops::Range;

const LEFT_OUT: &str = "GRANT|REVOKE|COMMENT|SECURITY|REASSIGN|VACUUM|ANALYZE|ANALYSE|REINDEX|CLUSTER|CHECKPOINT|\
    OPTIMIZE|FLUSH|LOCK|UNLOCK|LISTEN|NOTIFY|SHOW|USE|INSTALL|UNINSTALL|CHANGE|STOP|KILL|SHUTDOWN|PURGE|\
    BEGIN|START|COMMIT|END|RENAME USER|SET ROLE|SET LOCAL ROLE|SET SESSION AUTHORIZATION|RESET ROLE|\
    RESET SESSION|RESET MASTER|RESET PERSIST|SET PASSWORD|SET DEFAULT ROLE|SET TRANSACTION|SET default_tablespace";
/// After `CREATE`, `ALTER` or `DROP`.
const OF_THE_SERVER: &str = "ROLE|USER|GROUP|DATABASE|SYSTEM|TABLESPACE|PUBLICATION|SUBSCRIPTION|POLICY|SERVER|\
    DEFAULT PRIVILEGES|EVENT";

#[derive(Debug)]
pub struct Step {
    /// Its first line.
    pub at: Span,
    /// Steps of one script share it.
    pub script: usize,
    /// The script's path within the project.
    pub name: String,
    pub facts: Facts,
    whole: Span,
    masks: Vec<(Range<usize>, u8)>,
    /// Set where the tokens need not be read to know it.
    run: Option<Run>,
    dialect: Dialect,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Run {
    Sql(String),
    /// A query whose results are run as statements.
    Generator(String),
    Skip,
    /// Why it cannot be run.
    Never(&'static str),
}

/// The statements of a file that is no part of the history.
pub fn steps(script: &Script, dialect: Dialect) -> Vec<Step> {
    let parts = script.parts(dialect);
    let statements = parts.iter().flat_map(|part| Splitter::of(&script.file.text, part, dialect));
    let outbox = script.outbox();
    statements.map(|it| Step::new(script, &it, outbox.contains(&it.range.start), dialect)).collect()
}

impl Step {
    pub(super) fn new(
        script: &Script,
        statement: &Statement,
        is_outbox: bool,
        dialect: Dialect,
    ) -> Self {
        let whole = script.file.span(statement.range.clone());
        let run = match statement.form {
            _ if is_outbox => Some(Run::Skip),
            Form::Client if whole.text().starts_with("\\copy") => {
                Some(Run::Never("it reads a file"))
            }
            Form::Client => Some(Run::Skip),
            Form::Unclosed(_) => Some(Run::Never("a quote or a block in it is never closed")),
            Form::Generator => Some(Run::Generator(whole.text().into())),
            Form::Sql if statement.starts(&["COPY"]) => Some(copied_rows(&whole, dialect)),
            Form::Sql => None,
        };
        let (name, masks) = (script.name.clone(), statement.masks.clone());
        Self {
            at: crate::ddl::first_line(&whole),
            script: 0,
            name,
            facts: Facts::default(),
            whole,
            masks,
            run,
            dialect,
        }
    }

    pub(super) fn program(script: &Script, dialect: Dialect) -> Self {
        let statement = Statement { range: 0..script.file.text.len(), ..Statement::default() };
        Self {
            run: Some(Run::Never("it is not SQL")),
            ..Self::new(script, &statement, false, dialect)
        }
    }

    pub fn text(&self) -> &str {
        self.whole.text()
    }

    /// Whether it names, alters or can write one of these tables.
    pub fn concerns(&self, tables: &BTreeSet<TableId>) -> bool {
        self.facts.reaches(tables) || !self.facts.tables.is_disjoint(tables)
    }

    pub fn defines_code(&self) -> bool {
        let tokens = self.tokens();
        let cursor = Cursor { tokens: &tokens, dialect: self.dialect };
        cursor.sees("CREATE") && cursor.has("FUNCTION|PROCEDURE|TRIGGER")
    }

    /// Whether it only lists rows, as a dump does.
    pub fn is_rows(&self) -> bool {
        let start = self.text().get(..6).unwrap_or_default().to_ascii_uppercase();
        start.starts_with("COPY")
            || start == "INSERT" && !self.text().to_ascii_uppercase().contains("SELECT")
    }

    fn tokens(&self) -> Vec<Token> {
        let statement = Statement {
            range: self.whole.range(),
            masks: self.masks.clone(),
            ..Statement::default()
        };
        tokens::tokenize(&self.whole.file().text, &statement, self.dialect)
    }

    /// The same for two statements that differ only in comments, layout and the case of keywords.
    pub fn normalized(&self) -> String {
        let word = |token: &Token| match token.kind {
            TokenKind::Word => token.text.to_lowercase(),
            TokenKind::Broken => self.whole.file().text[token.range.clone()].replace('\r', ""),
            TokenKind::Text => format!("'{}'", token.text.replace('\r', "")),
            _ => token.text.clone(),
        };
        Vec::from_iter(self.tokens().iter().map(word)).join(" ")
    }

    /// `home` is the name that MySQL's DDL gives to its own database, and `outbox` starts the outbox's triggers.
    pub fn run(&self, home: Option<&str>, outbox: &str) -> Run {
        if let Some(run) = &self.run {
            return run.clone();
        }
        let tokens = self.tokens();
        let cursor = Cursor { tokens: &tokens, dialect: self.dialect };
        if cursor.sees("ROLLBACK|ABORT") && !cursor.has("TO") {
            return Run::Never("it rolls back earlier statements");
        } else if cursor.sees("ATTACH|DETACH|LOAD") {
            return Run::Never("it reads a file");
        } else if is_left_out(cursor, outbox) {
            return Run::Skip;
        }
        let start = self.whole.range().start;
        let mut text = self.text().as_bytes().to_vec();
        let mut blank = |range: Range<usize>, with: &str| {
            if let Some(bytes) = text.get_mut(range.start - start..range.end - start) {
                bytes.fill(b' ');
                bytes[..with.len()].copy_from_slice(with.as_bytes());
            }
        };
        self.masks
            .iter()
            .filter(|(_, mask)| *mask == b' ')
            .for_each(|(range, _)| blank(range.clone(), ""));
        for (index, token) in tokens.iter().enumerate() {
            let mut rest = Cursor { tokens: &tokens[index..], ..cursor };
            if self.dialect.is_mysql() && rest.sees("DEFINER =") {
                blank(rest.until("SQL|VIEW|TRIGGER|FUNCTION|PROCEDURE").range(), "");
            } else if rest.sees("TRIGGER ALL") {
                // Only a superuser may turn off the triggers of foreign keys.
                blank(token.range.start..tokens[index + 1].range.end, "");
                text.splice(token.range.start - start..token.range.start - start, *b"TRIGGER USER");
                break;
            } else if home == Some(&token.text)
                && {
                    rest.skip();
                    rest.eat(".")
                }
                && is_table_name(&tokens, index)
            {
                blank(token.range.start..tokens[index + 1].range.end, "");
            }
        }
        Run::Sql(String::from_utf8_lossy(&text).into())
    }
}

/// A database may have the name of one of its tables, and then `shop.id` is a column.
fn is_table_name(tokens: &[Token], index: usize) -> bool {
    let before = Cursor { tokens: &tokens[index.saturating_sub(1)..], dialect: Dialect::Mysql };
    tokens.get(index + 3).is_some_and(|token| token.is("."))
        || before.sees("TABLE|EXISTS|FROM|JOIN|INTO|UPDATE|REFERENCES|TO|ON|VIEW|TRIGGER|LIKE|CALL|FUNCTION|PROCEDURE")
}

fn is_left_out(whole: Cursor, outbox: &str) -> bool {
    let mut cursor = whole;
    let is_global = |token: &Token| {
        let text = token.text.trim_start_matches('@').to_ascii_lowercase();
        ["global", "persist", "sql_log_bin", "autocommit"].iter().any(|word| text.starts_with(word))
    };
    match cursor.eat_any("CREATE|ALTER|DROP|SET") {
        _ if whole.sees(LEFT_OUT) => !whole.sees("BEGIN NOT ATOMIC"),
        None => false,
        Some("SET") => {
            cursor.tokens.iter().any(|token| token.kind != TokenKind::Text && is_global(token))
        }
        Some(verb) => {
            let mut trigger = cursor;
            let of_outbox = trigger.find("TRIGGER")
                && trigger
                    .tokens
                    .iter()
                    .take(40)
                    .any(|it| it.text == outbox || it.text.starts_with(&format!("{outbox}_")));
            of_outbox
                || cursor.sees(OF_THE_SERVER)
                || cursor.dialect.is_mysql()
                    && (cursor.sees("SCHEMA") || cursor.sees("DEFINER") && cursor.has("EVENT"))
                || verb == "ALTER"
                    && cursor.has("OWNER TO|ROW LEVEL SECURITY|SET TABLESPACE")
                    && !cursor.has(",")
        }
    }
}

/// `COPY ... FROM stdin` and the rows that follow it, as an `INSERT`.
fn copied_rows(statement: &Span, dialect: Dialect) -> Run {
    const MOST_BYTES: usize = 1 << 20;
    let words = Vec::from_iter(statement.text().split_whitespace());
    let [_, target @ .., from, stdin] = &words[..] else { return Run::Never("it reads a file") };
    if dialect != Dialect::Postgres
        || !from.eq_ignore_ascii_case("FROM")
        || !stdin.eq_ignore_ascii_case("stdin")
    {
        return Run::Never("it reads a file");
    }
    let (mut rows, mut size) = (Vec::new(), 0);
    let lines = statement.file().text[statement.range().end..].lines().skip(1);
    for line in lines.take_while(|line| line.trim_end() != "\\.") {
        size += line.len();
        if size > MOST_BYTES {
            return Run::Never("it copies more than 1 MB of rows");
        }
        // An escape string reads backslashes as `COPY` does.
        let value = |text: &str| {
            if text == "\\N" { "NULL".into() } else { format!("E'{}'", text.replace('\'', "''")) }
        };
        rows.push(format!("({})", Vec::from_iter(line.split('\t').map(value)).join(", ")));
    }
    match rows.is_empty() {
        true => Run::Skip,
        false => Run::Sql(format!(
            "INSERT INTO {} OVERRIDING SYSTEM VALUE VALUES {}",
            target.join(" "),
            rows.join(", ")
        )),
    }
}
