//! A random schema and its mapping: items with a kind, an optional extra row and some parts.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Count,
    Money,
    Text,
    Flag,
    Day,
}

#[derive(Clone)]
pub struct Column {
    pub table: &'static str,
    pub name: String,
    pub sort: Sort,
    pub nullable: bool,
    /// It has a check that keeps it above zero.
    pub positive: bool,
    /// A literal that few rows have.
    pub rare: String,
}

impl Column {
    fn new(table: &'static str, number: usize, random: &mut Rng) -> Self {
        use Sort::*;
        let sort = [Count, Money, Money, Text, Text, Text, Flag, Day][random.usize(..8)];
        let (name, nullable) = (format!("{}{number}", &table[..1]), random.u8(..3) == 0);
        let mut column = Self {
            table,
            name,
            sort,
            nullable,
            positive: matches!(sort, Count | Money) && random.u8(..3) == 0,
            rare: String::new(),
        };
        column.rare = column.value(random);
        column
    }

    pub fn ty(&self) -> &'static str {
        ["integer", "decimal(9, 2)", "varchar(60)", "boolean", "date"][self.sort as usize]
    }

    pub fn definition(&self) -> String {
        let check =
            if self.positive { format!(" CHECK ({} > 0)", self.name) } else { String::new() };
        format!(
            "{} {}{}{check}",
            self.name,
            self.ty(),
            if self.nullable { "" } else { " NOT NULL" }
        )
    }

    pub fn full(&self) -> String {
        format!("{}.{}", self.table, self.name)
    }

    /// A literal of any size and sign that the column allows.
    pub fn value(&self, random: &mut Rng) -> String {
        let sign = if !self.positive && random.u8(..5) == 0 { "-" } else { "" };
        let digits = random.u32(1..7);
        let number = random.u32(1..10u32.pow(digits));
        match self.sort {
            Sort::Count => format!("{sign}{number}"),
            Sort::Money => format!("{sign}{number}.{:02}", random.u32(..100)),
            Sort::Flag => random.bool().to_string(),
            Sort::Day => format!(
                "'{}-{:02}-{:02}'",
                random.u32(1950..2080),
                random.u32(1..13),
                random.u32(1..29)
            ),
            Sort::Text => {
                let length = [3, 8, 20, 55][random.usize(..4)];
                let letters: String = (0..length).map(|_| random.alphanumeric()).collect();
                format!("'{}{letters} x'", if random.u8(..6) == 0 { " " } else { "" })
            }
        }
    }

    /// A condition that few rows meet.
    pub fn is_rare(&self, random: &mut Rng) -> String {
        let (name, rare) = (&self.name, &self.rare);
        match (self.sort, random.u8(..5)) {
            (Sort::Text, 0) => format!("{name} LIKE {}%'", &rare[..5]),
            (Sort::Text, 1) => format!("length({name}) = {}", rare.len() - 2),
            (Sort::Count | Sort::Money, 0) => format!("{name} BETWEEN {rare} AND {rare} + 1"),
            (Sort::Count | Sort::Money | Sort::Day, 1) => {
                format!("{name} >= {rare} AND {name} <= {rare}")
            }
            (_, 2) => format!("{name} IN ({rare}, {})", self.value(random)),
            _ => format!("{name} = {rare}"),
        }
    }
}

#[derive(Clone)]
pub struct Field {
    pub column: Column,
    pub value: String,
}

#[derive(Clone)]
pub struct Join {
    pub table: String,
    pub condition: String,
    pub optional: bool,
}

/// Its expressions mean the same in a mapping and in each engine's SQL.
#[derive(Clone)]
pub struct Mapping {
    pub fields: Vec<Field>,
    pub joins: Vec<Join>,
    pub filter: String,
    /// The element of the list of parts, and their order.
    pub part: Field,
    pub order: String,
}

impl Mapping {
    pub fn contract(&self) -> String {
        let ty = |field: &Field| {
            let ty =
                ["int64", "decimal(9, 2)", "string", "bool", "date"][field.column.sort as usize];
            format!("optional<{ty}>")
        };
        let mut text = "contract: item\nowner: catalog\ntopic: item\nformat: json\nkey: [id]\nfields:\n  id: int64\n".to_owned();
        text.extend(
            self.fields.iter().map(|field| format!("  {}: {}\n", field.column.name, ty(field))),
        );
        text += &format!(
            "  parts: list<{}>\nsource:\n  table: item\n  where: \"{}\"\n  join:\n",
            ty(&self.part),
            self.filter
        );
        text.extend(self.joins.iter().map(|it| {
            format!("    {}: {{match: {}, optional: {}}}\n", it.table, it.condition, it.optional)
        }));
        text += "  select:\n";
        text.extend(
            self.fields
                .iter()
                .map(|field| format!("    {}: \"{}\"\n", field.column.name, field.value)),
        );
        text + &format!(
            "    parts: {{table: part, match: part.item_id = item.id, value: {}, order_by: [{}]}}\n",
            self.part.value, self.order
        )
    }

    /// A row for each part of each item that has an event.
    pub fn query(&self) -> String {
        let values =
            Vec::from_iter(self.fields.iter().chain([&self.part]).map(|field| &*field.value))
                .join(", ");
        let joins: String = self
            .joins
            .iter()
            .map(|it| {
                format!(
                    " {} JOIN {} ON {}",
                    if it.optional { "LEFT" } else { "INNER" },
                    it.table,
                    it.condition
                )
            })
            .collect();
        format!(
            "SELECT item.id, part.id IS NULL, {values} FROM item{joins} LEFT JOIN part ON part.item_id = item.id WHERE {} ORDER BY item.id, {}",
            self.filter, self.order
        )
    }

    pub fn replace(&mut self, from: &str, to: &str) {
        let texts = self
            .fields
            .iter_mut()
            .map(|field| &mut field.value)
            .chain([&mut self.filter, &mut self.part.value]);
        texts.for_each(|text| *text = text.replace(from, to));
    }
}

pub struct World {
    pub dialect: &'static str,
    pub columns: Vec<Column>,
    pub kind_is_optional: bool,
    /// Otherwise only the mapping says how tables are linked.
    has_foreign_keys: bool,
    pub mapping: Mapping,
}

impl World {
    pub fn new(random: &mut Rng, dialect: &'static str) -> Self {
        let mut columns = Vec::new();
        for (table, count) in [
            ("item", random.usize(3..8)),
            ("kind", random.usize(1..3)),
            ("extra", random.usize(1..3)),
            ("part", 2),
        ] {
            columns.extend((0..count).map(|number| Column::new(table, number, random)));
        }
        let (kind_is_optional, has_foreign_keys) = (random.bool(), random.u8(..4) > 0);
        let field = |column: &Column| Field { column: column.clone(), value: column.full() };
        let mapped = columns
            .iter()
            .filter(|it| it.table != "part" && (it.name.ends_with('0') || random.u8(..5) > 0));
        let mut fields = Vec::from_iter(mapped.map(field));
        for Field { column, value } in &mut fields {
            match (column.sort, random.u8(..6)) {
                (Sort::Text, 0) => *value = format!("coalesce({value}, 'none')"),
                (Sort::Count, 0) => {
                    *value = format!("case when {value} > 500 then 500 else {value} end")
                }
                _ => {}
            }
        }
        let tested =
            random.choice(Vec::from_iter(columns.iter().filter(|it| it.table == "item"))).unwrap();
        let filter = match (tested.sort, random.u8(..4)) {
            (_, 0) => "item.id is not null".into(),
            (Sort::Flag, _) => tested.full(),
            (Sort::Text, _) => format!("{} <> 'gone'", tested.full()),
            (Sort::Day, _) => format!("{} >= '1990-01-01'", tested.full()),
            _ => format!("{} >= 5", tested.full()),
        };
        let join = |table: &str, condition: &str, optional| Join {
            table: table.into(),
            condition: condition.into(),
            optional,
        };
        let joins = vec![
            join("kind", "item.kind_id = kind.id", kind_is_optional),
            join("extra", "extra.item_id = item.id", true),
        ];
        let part = field(columns.iter().find(|it| it.table == "part").unwrap());
        let mapping = Mapping { fields, joins, filter, part, order: "part.id".into() };
        Self { dialect, columns, kind_is_optional, has_foreign_keys, mapping }
    }

    pub fn of(&self, table: &str) -> Vec<&Column> {
        self.columns.iter().filter(|column| column.table == table).collect()
    }

    /// The columns that a table has besides the random ones, and what it refers to.
    pub fn keys(&self, table: &str) -> (Vec<&'static str>, Option<(&'static str, &'static str)>) {
        match table {
            "kind" => (vec!["id"], None),
            "item" => (vec!["id", "kind_id"], Some(("kind_id", "kind"))),
            "extra" => (vec!["item_id"], Some(("item_id", "item"))),
            _ => (vec!["id", "item_id"], Some(("item_id", "item"))),
        }
    }

    pub fn create(&self, table: &str, name: &str) -> String {
        let (keys, reference) = self.keys(table);
        let key = |name: &&str| {
            format!(
                "{name} integer{}",
                if *name == "kind_id" && self.kind_is_optional { "" } else { " NOT NULL" }
            )
        };
        let mut parts = Vec::from_iter(
            keys.iter().map(key).chain(self.of(table).iter().map(|it| it.definition())),
        );
        parts.push(format!("PRIMARY KEY ({})", keys[0]));
        let reference = reference.filter(|_| self.has_foreign_keys);
        parts.extend(reference.map(|(column, parent)| {
            format!("FOREIGN KEY ({column}) REFERENCES {parent} (id) ON DELETE CASCADE")
        }));
        format!("CREATE TABLE {name} ({});\n", parts.join(", "))
    }

    pub fn ddl(&self) -> String {
        ["kind", "item", "extra", "part"].map(|table| self.create(table, table)).concat()
    }
}
