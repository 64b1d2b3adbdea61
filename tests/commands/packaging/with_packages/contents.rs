//! What the packages hold.

use super::{archive, command, dist, npm_packages, run, stem, wheel};
use eventpact_tests::{Scratch, repository};

/// The archive, unpacked into `archive`.
fn unpacked() -> Scratch {
    let scratch = Scratch::empty();
    run(command(&scratch, "tar").arg("-xzf").arg(dist(&archive()))).exits(0);
    std::fs::rename(scratch.path(&stem()), scratch.path("archive")).unwrap();
    scratch
}

#[test]
#[ignore = "needs dist/: tests/run packages"]
fn the_program_needs_only_glibc_2_17() {
    let headers = run(command(&unpacked(), "objdump").args(["-p", "archive/eventpact"])).exits(0);
    let headers = headers.says("libc.so.6").never_says("RUNPATH").text();
    for library in headers.lines().filter_map(|line| line.trim().strip_prefix("NEEDED")) {
        let name = library.trim().split(".so").next().unwrap();
        let of_glibc = ["libc", "libdl", "libm", "libpthread", "librt", "libutil"];
        assert!(of_glibc.contains(&name) || name.starts_with("ld-linux"), "{library}");
    }
    let versions = headers.split_whitespace().filter_map(|word| word.strip_prefix("GLIBC_"));
    let minor = |version: &str| version.split('.').nth(1).unwrap().parse::<u32>().unwrap();
    assert!(versions.map(minor).max().unwrap() <= 17, "{headers}");
}

#[test]
#[ignore = "needs dist/: tests/run packages"]
fn each_package_has_the_same_program_and_licences_and_no_path_of_this_machine() {
    let scratch = unpacked();
    run(command(&scratch, "tar").arg("-xzf").arg(&npm_packages()[1])).exits(0);
    run(command(&scratch, "python3").args(["-m", "zipfile", "-e"]).arg(wheel()).arg("wheel"))
        .exits(0);
    for (file, in_wheel) in [
        ("eventpact", "data/scripts"),
        ("LICENSE", "dist-info/licenses"),
        ("THIRD-PARTY-LICENSES", "dist-info/licenses"),
    ] {
        let same = format!(
            "cmp archive/{file} package/{file} && cmp archive/{file} wheel/*.{in_wheel}/{file}"
        );
        run(command(&scratch, "sh").args(["-c", &same])).exits(0);
    }
    let licences = scratch.read("archive/THIRD-PARTY-LICENSES");
    for part in ["OpenSSL (", "librdkafka - ", "\nzstd-sys ", "\nserde ", "standard library"] {
        assert!(licences.contains(part), "{part}");
    }

    let (checkout, home) = (repository("").canonicalize().unwrap(), std::env::home_dir().unwrap());
    let mut grep = command(&scratch, "grep");
    for folder in [checkout, home.join(".cargo"), home.join(".rustup")] {
        grep.arg("-e").arg(folder);
    }
    run(grep.args(["-rlF", "."])).exits(1);
}

#[test]
#[ignore = "needs dist/: tests/run packages"]
fn every_package_has_its_checksum() {
    let check = r#"for file in *.whl *.tgz *.tar.gz; do sha256sum --check "$file.sha256"; done"#;
    run(command(&Scratch::empty(), "sh").current_dir(dist("")).args(["-ec", check])).exits(0);
}

#[test]
#[ignore = "needs dist/: tests/run packages"]
fn the_metadata_for_cargo_binstall_names_the_archive_and_the_program_in_it() {
    let manifest = std::fs::read_to_string(repository("codegen/cli/Cargo.toml")).unwrap();
    let setting = |key: &str| {
        let line = manifest.lines().find(|line| line.starts_with(key)).unwrap();
        (line.split('"').nth(1).unwrap().replace("{ name }-{ target }", &stem()))
            .replace("{ bin }{ binary-ext }", "eventpact")
    };
    let archive = dist(setting("pkg-url").rsplit('/').next().unwrap());
    run(command(&Scratch::empty(), "tar").arg("-tzf").arg(archive).arg(setting("bin-dir")))
        .exits(0);
}
