//! The project's own functions. The database runs them whole, so no probe can show which of their branches a row took.

use super::{Stage, Trial};
use crate::rows::{Number, Value};
use eventpact_check::mapping::Outcome;
use eventpact_mapping::ddl::UNSEEN;
use eventpact_model::database::Function;
use eventpact_model::database::history::mentions;
use eventpact_model::plan::{Expr, ExprKind};
use eventpact_project::{Question, Side};

/// Words with which code treats some values otherwise than others.
const CHOOSING: &str =
    "case if when while for loop where between like ilike similar least greatest nullif";

fn definitions<'a>(side: Side<'a>, exprs: Vec<&Expr>) -> Vec<&'a Function> {
    let called = exprs.into_iter().filter_map(|expr| match &expr.kind {
        ExprKind::Routine(routine, _) => {
            eventpact_mapping::definitions(side.project.database.as_ref()?, routine)
        }
        _ => None,
    });
    called.flatten().collect()
}

fn all(side: Side<'_>) -> Vec<&Function> {
    definitions(side, side.mapping.query.exprs())
}

/// Those that have a part in what is in doubt, and whose code the other mapping does not run.
fn changed<'a>(question: &Question<'a>) -> Vec<&'a Function> {
    let own = |(side, other): (Side<'a>, Side<'a>)| {
        let mut fillers = super::terms::fillers(side.mapping, &side.entry.contract);
        fillers.retain(|it| super::coverage::is_in_doubt(question, &it.path));
        let choosing = side.mapping.query.relations.iter().flat_map(|it| it.exprs());
        let exprs = fillers.iter().map(|it| it.expr).chain(choosing).flat_map(Expr::parts);
        let (mut own, others) = (definitions(side, exprs.collect()), all(other));
        own.retain(|own| {
            others.iter().all(|it| !it.code.split_whitespace().eq(own.code.split_whitespace()))
        });
        own
    };
    [(question.new, question.old), (question.old, question.new)].into_iter().flat_map(own).collect()
}

/// The numbers and the quoted texts in changed code, which are worth trying in any column.
pub fn literals(question: &Question) -> Vec<Value> {
    let mut found = Vec::new();
    for code in changed(question).into_iter().map(|it| &it.code) {
        let words = code.split(|c: char| !c.is_alphanumeric() && !"._$".contains(c));
        let numbers = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        found.extend(numbers.filter_map(Number::parse).map(Value::Number));
        found.extend(code.split('\'').skip(1).step_by(2).map(|text| Value::Text(text.into())));
    }
    found
}

/// Why equal events do not show that the functions give what they gave.
pub fn doubt(trial: &Trial, stage: &Stage) -> Option<Outcome> {
    let Question { old, new, .. } = *trial.question;
    for (step, message) in &stage.log.left_out {
        let text = trial.trace.steps[*step].text().to_lowercase();
        let defines = mentions(&text, "function")
            && !mentions(&text, "trigger")
            && ["create", "alter", "drop", "do"].iter().any(|verb| text.starts_with(verb))
            && !mentions(&text, "owner to");
        let mut used = all(old).into_iter().chain(all(new));
        if let Some(function) = used.find(|it| defines && mentions(&text, &it.name.name)) {
            let why = format!(
                "a statement on the function `{}` fails: {}",
                function.name,
                trial.discreet(message, true)
            );
            return Some(
                Outcome::not_rehearsed(why, "correct the statement, or what it needs")
                    .at(trial.place(*step)),
            );
        }
    }
    let chooses = |function: &&Function| {
        let code = function.code.to_lowercase().replace("->>", "").replace("->", "");
        code.starts_with(UNSEEN)
            || code.contains(['<', '>', '=', '~'])
            || CHOOSING.split(' ').any(|word| mentions(&code, word))
    };
    let function = changed(trial.question).into_iter().find(chooses)?;
    let why = format!(
        "no row differs, but `{}` has conditions that the rows may have missed",
        function.name
    );
    Some(Outcome::not_rehearsed(why, "compare the old and the new result on your own rows"))
}
