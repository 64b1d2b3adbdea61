//! The contracts whose views mean something else in the live database. An outbox has a view inlined as the DDL defines
//! it, and so does not notice when the view is replaced.

use crate::db::session::Session;
use crate::invocation::Outcome;
use eventpact_check::mapping::Assessment;
use eventpact_mapping::ddl::Script;
use eventpact_model::database::{Dialect, View};
use eventpact_model::diagnostic::{Diagnostics, SourceFile};
use eventpact_outbox::operations::Table;
use eventpact_project::Project;

/// Plans the mappings again over the live definitions, since a server keeps a view in its own spelling.
pub async fn problems(project: &Project, session: &Session<'_>) -> Outcome<Vec<String>> {
    let (dialect, mut scripts) = (session.settings.dialect, project.scripts.clone());
    let views = project.database.iter().flat_map(|it| &it.views);
    for View { name, .. } in views.filter(|it| it.obstacle.is_none()) {
        let named = Table { schema: name.schema.as_deref(), name: &name.name };
        let Some(mut sql) = session.outbox.view(named).await? else { continue };
        if dialect != Dialect::Postgres {
            sql = format!("DROP VIEW {};\n{sql}", dialect.quoted(&name.name));
        }
        scripts.push(Script { tool: None, ..Script::sql(SourceFile::new("", sql), dialect) });
    }
    if scripts.len() == project.scripts.len() {
        return Ok(Vec::new());
    }
    let unheard = &mut Diagnostics::default();
    let live = eventpact_mapping::build(
        &project.model,
        project.replay(&scripts, unheard).as_ref(),
        unheard,
    );
    let published = project.model.own().filter(|it| it.is_published());
    let differing = published.filter(|entry| {
        project.plan.mapping(&entry.contract.reference()).is_some()
            && Assessment::new((entry, &project.plan), (entry, &live), None)
                .is_none_or(|it| it.is_doubtful())
    });
    let problem = |entry: &eventpact_model::resolve::Entry| {
        format!(
            "{} reads a view whose definition in the database differs from the DDL, and its events follow the DDL; run the missing migration, or add the database's definition to the DDL",
            entry.contract.reference()
        )
    };
    Ok(differing.map(problem).collect())
}
