use super::{Design, Judge, Verdict};
use crate::design::Member;
use eventpact_model::schema::Type;
use heck::ToSnakeCase;

rule! {
    /// A money field has a floating-point type.
    ///
    /// A binary float cannot hold 0.10, so sums drift by cents and consumers disagree. The rule treats a field as money
    /// if its name ends in a word such as `price` or `amount` (`total_amount`), or if it is mapped from a column of
    /// type `money`.
    ///
    /// Use `decimal(p, s)`, or an integer that counts the smallest unit, such as cents.
    "float-money", Design, Judge::Design(judge)
}

const MONEY: [&str; 22] = [
    "amount", "balance", "budget", "charge", "cost", "discount", "eur", "fare", "fee", "gbp",
    "income", "payment", "price", "profit", "refund", "revenue", "salary", "subtotal", "tax",
    "total", "usd", "wage",
];

fn judge(Design { members, profile, .. }: &Design) -> Vec<Verdict> {
    let is_money = |(path, field): &&Member| {
        if !matches!(field.ty.innermost(), Type::Float32 | Type::Float64) {
            return false;
        }
        // The last word says what it is: `tax_rate` and `total_weight` are no money.
        let name = field.name.to_snake_case();
        let word = name
            .rsplit('_')
            .find(|word| !["net", "gross", "due", "paid"].contains(word))
            .unwrap_or_default();
        let mut columns =
            profile.lineage.iter().filter(|(own, _)| own == path).flat_map(|(_, columns)| columns);
        MONEY.contains(&word.trim_end_matches('s')) || columns.any(|column| column.is_money)
    };
    let verdict = |(path, field): &Member| {
        Verdict::on_field(
            path,
            field,
            format!("`{path}` looks like money, and is a float"),
            "write a type such as `decimal(12, 2)`",
        )
    };
    members.iter().filter(is_money).map(verdict).collect()
}
