//! A move's report in words.

use super::fields::{Fields, Shared};
use super::readers::{Kind, Reader};
use super::{Comparison, Keys, Report, Version};

pub fn report(report: &Report) -> String {
    let Report { from, to, others, inspection, next, .. } = report;
    let mut versions = vec![version(if to.is_some() { "from" } else { "only" }, from)];
    versions.extend(to.iter().map(|to| version("to", to)));
    versions.extend(others.iter().map(|other| version("also", other)));

    let mut checks = Vec::new();
    for check in &inspection.checks {
        let (verdict, name) = (check.verdict.to_string(), check.name.to_string());
        checks.push(format!("{verdict:8} {name:10} {}", check.summary));
    }

    let mut readers = vec![match report.readers.is_empty() {
        true => format!("no declared reader of {from}"),
        false => format!("readers of {from}"),
    }];
    readers.extend(report.readers.iter().map(|it| reader(it, to.as_ref())));
    readers.push("  undeclared readers may remain: look at the topic's consumer groups".into());

    let command = next.command.as_ref().map(|command| format!(": {command}")).unwrap_or_default();
    let parts = [
        versions,
        report.fields.map(fields).unwrap_or_default(),
        checks,
        inspection.comparison.as_ref().map(differences).unwrap_or_default(),
        readers,
        vec![format!("next: {}{command}", next.text)],
    ];
    let parts = parts.iter().filter(|lines| !lines.is_empty());
    Vec::from_iter(parts.map(|lines| lines.join("\n") + "\n")).join("\n")
}

fn version(role: &str, version: &Version) -> String {
    let contract = version.contract;
    let sunset = contract.sunset.as_ref().map(|day| format!(", sunset {day}")).unwrap_or_default();
    let key = match version.key() {
        [] => "generated".into(),
        names => format!("[{}]", names.join(", ")),
    };
    let (status, topic, writer) = (contract.status, &contract.topic, version.writer);
    format!("{role:4} {version}: {status}{sunset}, topic {topic}, key {key}, {writer}")
}

fn fields(fields: &Fields) -> Vec<String> {
    let described =
        |Shared { name, ty, old_name, old_type }: &Shared| match (name == old_name, ty == old_type)
        {
            (true, true) => name.clone(),
            (false, true) => format!("{name} (was {old_name})"),
            (true, false) => format!("{name} ({old_type} -> {ty})"),
            (false, false) => format!("{name} (was {old_name}, {old_type} -> {ty})"),
        };
    let lists = [
        ("shared", fields.shared.iter().map(described).collect()),
        ("inside those", fields.changed_inside.iter().map(described).collect()),
        ("not comparable", fields.incomparable.iter().map(described).collect()),
        ("added", fields.added.clone()),
        ("removed", fields.removed.clone()),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    lists.map(|(label, names)| format!("{label}: {}", names.join(", "))).collect()
}

fn differences(comparison: &Comparison) -> Vec<String> {
    let line = |(what, Keys { count, examples }): (String, &Keys)| match &examples[..] {
        [] => format!("{what}: {count} (the keys are marked `pii`)"),
        _ => format!("{what}: {count}, such as {}", examples.join(" ")),
    };
    let fields = comparison.differences.iter();
    let fields = fields.map(|it| (format!("keys whose `{}` differs", it.field), &it.keys));
    let alone = [("old", &comparison.only_old), ("new", &comparison.only_new)];
    let unit = comparison.unit();
    let alone =
        alone.map(|(side, keys)| (format!("{unit}s that only the {side} version has"), keys));
    let mut lines = Vec::from_iter(fields.chain(alone).filter(|it| it.1.count > 0).map(line));
    let invalid = [("old", comparison.invalid_old), ("new", comparison.invalid_new)];
    for (side, count) in invalid.into_iter().filter(|it| it.1 > 0) {
        lines.push(format!("rows that break the {side} version: {count}"));
    }
    lines
}

fn reader(reader: &Reader, new: Option<&Version>) -> String {
    let mut line = format!("  {}", reader.name);
    line.extend(reader.team.iter().map(|team| format!(" (team {team})")));
    line.extend((reader.kind == Kind::Contract).then_some(", in its source"));
    if let Some(new) = new {
        let lacks = reader.lacks.join(", ");
        line.extend((!lacks.is_empty()).then(|| format!("; uses {lacks}, which {new} lacks")));
        line.extend(reader.barred.then(|| format!("; may not read {new}")));
    }
    line
}
