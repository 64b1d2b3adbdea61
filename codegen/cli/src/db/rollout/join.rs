//! Pairs the entries of two sides by their ids, through temporary files, so that memory does not grow with their number.
//!
//! Two versions may have other keys or other tables, so nothing can give their events in one order.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::marker::PhantomData;

/// The bytes of a temporary file that are in memory at once.
pub const ROOM: u64 = 16 << 20;
pub const NO_ROOM: &str = "cannot use the folder for temporary files";
/// Files for each side.
const PARTS: u64 = 32;

/// A hash.
pub type Id = [u64; 2];

pub trait Entry: Serialize + DeserializeOwned {
    fn id(&self) -> Id;

    /// Takes in a later entry with the same id.
    fn absorb(&mut self, later: Self) {
        *self = later;
    }
}

/// A file is made when it gets its first entry, since several joins must stay within a process's limit of open files.
pub struct Join<T>(Vec<[Option<BufWriter<File>>; 2]>, PhantomData<T>);

impl<T: Entry> Join<T> {
    pub fn new() -> Self {
        Self((0..PARTS).map(|_| [None, None]).collect(), PhantomData)
    }

    pub fn add(&mut self, side: usize, entry: &T) -> io::Result<()> {
        let file = match &mut self.0[(entry.id()[0] % PARTS) as usize][side] {
            Some(file) => file,
            none => none.insert(BufWriter::new(tempfile::tempfile()?)),
        };
        Ok(serde_json::to_writer(file, entry)?)
    }

    /// Shows `each` every pair, and every entry that has no counterpart. The entries of the side `unique` that share an
    /// id become one first. A file of more than `room` bytes is read in several passes. More can be added afterwards.
    pub fn pairs(
        &mut self,
        unique: usize,
        room: u64,
        mut each: impl FnMut([Option<&T>; 2]),
    ) -> io::Result<()> {
        let mut show = |own: Option<&T>, other: Option<&T>| {
            each(if unique == 0 { [own, other] } else { [other, own] });
        };
        for part in &mut self.0 {
            part.iter_mut().flatten().try_for_each(Write::flush)?;
            let files = part.each_ref().map(|file| file.as_ref().map(BufWriter::get_ref));
            let size = files[unique].map(File::metadata).transpose()?.map_or(0, |it| it.len());
            let passes = size.div_ceil(room).max(1);
            for pass in 0..passes {
                let is_due = |entry: &T| entry.id()[1] % passes == pass;
                let mut held = HashMap::<Id, (T, bool)>::new();
                read(files[unique], is_due, |entry| match held.entry(entry.id()) {
                    Occupied(mut earlier) => earlier.get_mut().0.absorb(entry),
                    Vacant(place) => drop(place.insert((entry, false))),
                })?;
                read(files[1 - unique], is_due, |entry| match held.get_mut(&entry.id()) {
                    Some((own, is_paired)) => {
                        *is_paired = true;
                        show(Some(own), Some(&entry));
                    }
                    None => show(None, Some(&entry)),
                })?;
                held.values().filter(|it| !it.1).for_each(|(own, _)| show(Some(own), None));
            }
        }
        Ok(())
    }
}

/// It leaves the file at its end.
fn read<T: Entry>(
    file: Option<&File>,
    wanted: impl Fn(&T) -> bool,
    mut each: impl FnMut(T),
) -> io::Result<()> {
    let Some(mut file) = file else { return Ok(()) };
    file.rewind()?;
    for entry in serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter() {
        let entry = entry?;
        if wanted(&entry) {
            each(entry);
        }
    }
    Ok(())
}

#[test]
fn every_row_is_shown_once_however_little_room_there_is() {
    use super::rows::Row;
    for (unique, room) in [(0, u64::MAX), (1, 100)] {
        let mut join = Join::new();
        let row = |n: u64, digest| Row { id: [n, n / PARTS], digests: vec![digest], key: None };
        (0..300).for_each(|n| join.add(unique, &row(n, 9999)).unwrap());
        join.pairs(unique, room, |_| {}).unwrap();
        let mut add = |side, n| join.add(side, &row(n, n)).unwrap();
        (0..600).for_each(|n| add(unique, n));
        (100..700).chain([500]).for_each(|n| add(1 - unique, n));
        let mut shown = Vec::new();
        let number = |row: Option<&Row>| row.map(|row| row.digests[0]);
        join.pairs(unique, room, |rows| shown.push([rows[unique], rows[1 - unique]].map(number)))
            .unwrap();
        let pair = |n| [(n < 600).then_some(n), (n >= 100).then_some(n)];
        let mut expected = Vec::from_iter((0..700).chain([500]).map(pair));
        shown.sort_unstable();
        expected.sort_unstable();
        assert_eq!(shown, expected);
    }
}
