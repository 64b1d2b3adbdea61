//! Pairs the rows of two sides by their ids, through temporary files, so that memory does not grow with their number.
//!
//! Two versions may have other keys or other tables, so the database cannot give their rows in one order.

use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek};

/// Files for each side.
const PARTS: u64 = 32;

#[derive(Serialize, Deserialize)]
pub struct Row {
    /// A hash of what it is paired by.
    pub id: [u64; 2],
    /// Of its fields.
    pub digests: Vec<u64>,
    /// As it may be shown.
    pub key: Option<String>,
}

pub struct Join(Vec<[BufWriter<File>; 2]>);

impl Join {
    pub fn new() -> io::Result<Self> {
        let file = || tempfile::tempfile().map(BufWriter::new);
        (0..PARTS).map(|_| Ok([file()?, file()?])).collect::<io::Result<_>>().map(Self)
    }

    pub fn add(&mut self, side: usize, row: &Row) -> io::Result<()> {
        Ok(serde_json::to_writer(&mut self.0[(row.id[0] % PARTS) as usize][side], row)?)
    }

    /// Shows `each` every pair, and every row that has no counterpart. No two rows of the side `unique` share an id. A
    /// file of more than `room` bytes is read in several passes.
    pub fn finish(
        self,
        unique: usize,
        room: u64,
        mut each: impl FnMut([Option<&Row>; 2]),
    ) -> io::Result<()> {
        let mut show = |own: Option<&Row>, other: Option<&Row>| {
            each(if unique == 0 { [own, other] } else { [other, own] });
        };
        for [first, second] in self.0 {
            let files = [first.into_inner()?, second.into_inner()?];
            let passes = files[unique].metadata()?.len().div_ceil(room).max(1);
            for pass in 0..passes {
                let is_due = |row: &Row| row.id[1] % passes == pass;
                let mut held = HashMap::new();
                read(&files[unique], is_due, |row| drop(held.insert(row.id, (row, false))))?;
                read(&files[1 - unique], is_due, |row| match held.get_mut(&row.id) {
                    Some((own, is_paired)) => {
                        *is_paired = true;
                        show(Some(own), Some(&row));
                    }
                    None => show(None, Some(&row)),
                })?;
                held.values().filter(|it| !it.1).for_each(|(own, _)| show(Some(own), None));
            }
        }
        Ok(())
    }
}

fn read(
    mut file: &File,
    wanted: impl Fn(&Row) -> bool,
    mut each: impl FnMut(Row),
) -> io::Result<()> {
    file.rewind()?;
    for row in serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter() {
        let row = row?;
        if wanted(&row) {
            each(row);
        }
    }
    Ok(())
}

#[test]
fn every_row_is_shown_once_however_little_room_there_is() {
    for (unique, room) in [(0, u64::MAX), (1, 100)] {
        let mut join = Join::new().unwrap();
        let mut add = |side, n: u64| {
            join.add(side, &Row { id: [n, n / PARTS], digests: vec![n], key: None }).unwrap()
        };
        (0..600).for_each(|n| add(unique, n));
        (100..700).chain([500]).for_each(|n| add(1 - unique, n));
        let mut shown = Vec::new();
        let number = |row: Option<&Row>| row.map(|row| row.digests[0]);
        join.finish(unique, room, |rows| shown.push([rows[unique], rows[1 - unique]].map(number)))
            .unwrap();
        let pair = |n| [(n < 600).then_some(n), (n >= 100).then_some(n)];
        let mut expected = Vec::from_iter((0..700).chain([500]).map(pair));
        shown.sort_unstable();
        expected.sort_unstable();
        assert_eq!(shown, expected);
    }
}
