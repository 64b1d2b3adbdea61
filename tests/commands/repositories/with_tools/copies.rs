//! The files in `synced/`: when they change, and what becomes of a project whose copy is not sound.

use super::*;

#[test]
#[ignore = "needs git: tests/run tools"]
fn only_what_matters_changes_a_copy() {
    let (shop, pricing) = pair(ITEM, "{item@1: [id, price]}");
    shop.write(
        "bin.yaml",
        "contract: bin\nowner: catalog\ntopic: bin\nkey: [id]\nfields: {id: int64}\n",
    );
    release(&shop);
    redeclare(&pricing, "[id, price]", "[price, id]");
    for project in [&shop, &pricing] {
        project.run(&["sync", "--check"]).exits(0);
        project.run(&["sync"]).exits(0).says("up to date");
        assert_eq!(project.git("status --porcelain"), "");
    }
    redeclare(&pricing, "{item@1: [price, id]}", "{bin: [id]}");
    pricing.run(&["sync", "--check"]).exits(1).says("bin@1: revision 1");
    assert_eq!(pricing.git("status --porcelain"), "");
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn an_old_copy_shows_its_age_until_it_is_confirmed() {
    let (shop, pricing) = pair(ITEM, "{item@1: [id]}");
    forge(&shop, |file| file["confirmed"] = "2020-01-01".into());
    assert_eq!(found(&shop, &[]), ["warning old-copy"]);
    while_down(&pricing, || {
        drop(shop.run(&["sync"]).exits(2).says("confirmed on 2020-01-01, ").says("days ago"))
    });
    shop.run(&["sync", "--check"]).exits(0);
    shop.run(&["sync"]).exits(0).says("confirmed: ");
    assert!(found(&shop, &[]).is_empty());
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_copy_that_is_not_sound_fails_closed_until_a_sync() {
    let (shop, pricing) = pair(ITEM, "{item@1: [price]}");
    for project in [&shop, &pricing] {
        let (path, text) = (copy(project), project.read(&copy(project)));
        project.write(&path, format!("\u{feff}{}", text.replace('\n', "\r\n").replace("  ", "\t")));
        project.run(&["sync", "--check"]).exits(0);
        for (damaged, message) in [
            (text.replace("price", "prize"), "was edited"),
            (text[..text.len() / 2].into(), "is damaged"),
            ("[]".into(), "is damaged"),
            (format!("<<<<<<< HEAD\n{text}=======\n>>>>>>> main\n"), "merge conflict"),
            (text.replace("_copy\": 1", "_copy\": 2"), "upgrade eventpact"),
        ] {
            project.write(&path, damaged);
            project.run(&["check"]).exits(1).says(message).never_says("pending");
            generate(project).exits(1);
        }
        project.write(&path, text);
        forge(project, |file| file["ref"] = "other".into());
        project.run(&["check"]).exits(1).says("another repository, ref or path");
        project.run(&["sync", "--check"]).exits(1);
        project.run(&["sync"]).exits(0);
        project.run(&["check"]).exits(0);
    }
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_mistyped_ref_loses_no_copy_and_other_files_stay() {
    let (shop, pricing) = pair(ITEM, "{item@1: [id]}");
    let path = copy(&shop);
    shop.write("synced/notes.json", "{}");
    shop.edit(SETTINGS, "ref: main", "ref: mian");
    shop.run(&["sync"]).exits(2).says("couldn't find remote ref mian");
    assert!(shop.path(&path).exists());
    assert_eq!(found(&shop, &[]), ["error missing-copy"]);

    pricing.git("tag -a v1 -m Release");
    shop.edit(SETTINGS, "mian", "v1");
    shop.run(&["sync"]).exits(0).says(&pricing.git("rev-parse --short=7 HEAD"));
    assert!(!shop.path(&path).exists() && shop.path("synced/notes.json").exists());
}
