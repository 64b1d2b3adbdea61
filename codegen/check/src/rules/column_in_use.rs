use super::Judge;

rule! {
    /// A migration drops a column that the installed outbox still reads, on SQLite, MySQL or MariaDB.
    ///
    /// SQLite refuses to drop a column that a trigger refers to, which is any column that is mapped or is part of a
    /// unique index. MySQL and MariaDB allow the drop. But if a column with the same name is then added, they cannot
    /// tell it from the old one, so its default value would be published.
    ///
    /// Use two changes. In the first, remove the column from every mapping and unique index, then merge and install. In
    /// the second, drop the column. The rule runs only with `--against`, because it treats the base as what is
    /// installed.
    "column-in-use", Lifecycle, Judge::Elsewhere
}
