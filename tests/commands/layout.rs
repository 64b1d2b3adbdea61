//! The repository keeps the shape that its manual describes.

use eventpact_tests::{files_below, repository};

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let pages =
        files_below(&repository("docs")).into_iter().map(|page| repository("docs").join(page));
    for page in pages
        .chain(["README.md", "examples/README.md"].map(repository))
        .filter(|page| page.extension().is_some_and(|kind| kind == "md"))
    {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose: String =
            text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?} links to {link}");
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['`', ',', ':', '.'], "")
            };
            let has_anchor = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(anchor.is_empty() || has_anchor(), "{page:?} links to {link}");
        }
    }
}
