//! Whether a column after a migration is one from before it, or seems to take its place.

use eventpact_model::database::lineage::Lineage;
use eventpact_model::database::{ColumnType, Table, TableName};

pub fn find<'a>(tables: &'a [Table], id: &TableName) -> Option<&'a Table> {
    tables.iter().find(|table| table.schema == id.schema && table.name == id.name)
}

pub fn type_of<'a>(table: &'a Table, column: &str) -> Option<&'a ColumnType> {
    table.columns.iter().find(|own| own.name == column).map(|own| &own.ty)
}

/// The column's present name, if the DDL renames it.
pub fn renamed<'a>(table: &'a Table, column: &str) -> Option<&'a str> {
    let former = table.former_columns.iter().rfind(|former| former.name == column)?;
    former.now.as_deref().filter(|_| type_of(table, column).is_none())
}

/// Every table, before and after.
#[derive(Clone, Copy)]
pub struct Migration<'a> {
    pub before: &'a [Table],
    pub after: &'a [Table],
    /// `None` if the change has no new migration, so that names are all there is to go by.
    pub lineage: Option<&'a Lineage>,
}

impl Migration<'_> {
    pub fn is_same_table(self, old: &Table, new: &Table) -> bool {
        match self.lineage {
            None => old.id() == new.id(),
            Some(Lineage { before, after, .. }) => {
                before.table(&old.id()).is_some_and(|id| after.table(&new.id()) == Some(id))
            }
        }
    }

    pub fn is_same(self, old: (&Table, &str), new: (&Table, &str)) -> bool {
        let Some(Lineage { before, after, .. }) = self.lineage else {
            return old.0.id() == new.0.id() && old.1 == new.1;
        };
        let pair = before.column(&old.0.id(), old.1).zip(after.column(&new.0.id(), new.1));
        pair.is_some_and(|(was, now)| was.id == now.id)
    }

    /// It takes two of three signs: the old column is gone, the other is new, and their names agree. This only words a
    /// notice. Whether the values arrive is for a rehearsal to show.
    pub fn seems_moved(self, old: (&Table, &str), new: (&Table, &str)) -> bool {
        let lacks = |tables, (table, column): (&Table, &str)| {
            find(tables, &table.id()).and_then(|table| type_of(table, column)).is_none()
        };
        let signs = [lacks(self.after, old), lacks(self.before, new), old.1 == new.1];
        signs.into_iter().filter(|sign| *sign).count() >= 2
    }
}
