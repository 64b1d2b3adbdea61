//! Runs a refactor on rows that eventpact did not make, and compares plain queries before and after.

use super::refactors::Refactor;
use super::world::{Column, Sort, World};
use crate::rehearsal::server;
use eventpact_outbox::connect::Address;
use eventpact_outbox::database::{Cell, Connection};
use eventpact_tests::servers::{Postgres, fresh_name};
use fastrand::Rng;
use tokio::runtime::{Builder, Runtime};

pub struct Judge {
    runtime: Runtime,
    address: Address,
    /// Empties the database.
    reset: String,
}

/// The rare literals and the boundaries of filters are common here.
fn value(column: &Column, random: &mut Rng) -> String {
    match (random.u8(..12), column.sort) {
        (0 | 1, _) if column.nullable => "NULL".into(),
        (2..=5, _) => column.rare.clone(),
        (6, Sort::Count | Sort::Money) => "5".into(),
        (6, Sort::Text) => "'gone'".into(),
        (6, Sort::Day) => "'1990-01-01'".into(),
        _ => column.value(random),
    }
}

fn rows(world: &World, random: &mut Rng) -> String {
    let insert = |(table, count): (&str, u32)| {
        let row = |id: u32| {
            let mut values = vec![id.to_string()];
            match table {
                "item" if world.kind_is_optional && random.u8(..5) == 0 => {
                    values.push("NULL".into())
                }
                "item" => values.push(random.u32(1..=12).to_string()),
                "part" => values.push(random.u32(1..=60).to_string()),
                _ => {}
            }
            values.extend(world.of(table).into_iter().map(|column| value(column, random)));
            format!("({})", values.join(", "))
        };
        format!("INSERT INTO {table} VALUES {};\n", Vec::from_iter((1..=count).map(row)).join(", "))
    };
    [("kind", 12), ("item", 80), ("extra", 55), ("part", 100)].map(insert).concat()
}

/// Engines print numbers and flags in several ways.
fn normal(cell: &Cell) -> Option<String> {
    let text = cell.text()?;
    Some(text.parse::<f64>().map_or(text, |number| format!("{:.2}", number + 0.0)))
}

impl Judge {
    pub fn new(dialect: &str) -> Self {
        let name = fresh_name();
        let (address, reset) = match dialect {
            "sqlite" => (Ok(Address::memory()), "SELECT 1".into()),
            "postgres" => (
                Address::parse(&Postgres::fresh().url, dialect),
                "DROP SCHEMA public CASCADE; CREATE SCHEMA public".into(),
            ),
            _ => (
                Address::parse_server(&server(dialect), dialect),
                format!("DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name}; USE {name}"),
            ),
        };
        Self {
            runtime: Builder::new_current_thread().enable_all().build().unwrap(),
            address: address.unwrap(),
            reset,
        }
    }

    /// A migration that fails does no harm.
    pub fn differs(&mut self, world: &World, refactor: &Refactor, random: &mut Rng) -> bool {
        let read = async |connection: &mut Connection, query: String| {
            let rows =
                connection.rows(&query).await.unwrap_or_else(|error| panic!("{error}: {query}"));
            Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(normal))))
        };
        self.runtime.block_on(async {
            let mut connection = self.address.open().await.unwrap();
            connection
                .rows(format!("{};\n{}{}", self.reset, world.ddl(), rows(world, random)))
                .await
                .unwrap();
            let before = read(&mut connection, world.mapping.query()).await;
            let ran = connection
                .rows(refactor.merged.concat() + &refactor.new.concat() + "SELECT 1")
                .await
                .is_ok();
            let differs = ran && before != read(&mut connection, refactor.mapping.query()).await;
            connection.commit().await.ok();
            differs
        })
    }
}
