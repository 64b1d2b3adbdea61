//! Compares a file with generated text that arrives in parts. A checkout may have turned line ends into CRLF.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Result, Seek, SeekFrom, Write};
use std::path::Path;

pub struct Comparison {
    file: BufReader<File>,
    /// How many bytes of the file the parts have matched.
    matched: u64,
}

impl Comparison {
    /// `None` if there is no such file.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        match File::open(path) {
            Ok(file) => Ok(Some(Self { file: BufReader::new(file), matched: 0 })),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Whether the file goes on with `part`, which ends a line or the text. After a `false`, ask no more.
    pub fn continues(&mut self, part: &str) -> Result<bool> {
        let mut found = Vec::with_capacity(part.len());
        self.file.by_ref().take(part.len() as u64).read_to_end(&mut found)?;
        if found != part.as_bytes() {
            self.file.seek(SeekFrom::Start(self.matched))?;
            for line in part.split_inclusive('\n') {
                if next_line(&mut self.file)? != line.as_bytes() {
                    return Ok(false);
                }
            }
        }
        self.matched = self.file.stream_position()?;
        Ok(true)
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.file.fill_buf()?.is_empty())
    }

    /// Writes the parts that matched, which were not kept.
    pub fn copy_matched(mut self, out: &mut impl Write) -> Result<()> {
        self.file.rewind()?;
        let mut matched = self.file.take(self.matched);
        while matched.limit() > 0 && !matched.fill_buf()?.is_empty() {
            out.write_all(&next_line(&mut matched)?)?;
        }
        Ok(())
    }
}

/// With LF for CRLF.
fn next_line(file: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    file.read_until(b'\n', &mut line)?;
    if line.ends_with(b"\r\n") {
        line.remove(line.len() - 2);
    }
    Ok(line)
}
