//! What `doctor` says of a machine that lacks something.

use std::process::Command;

/// Runs it with no GPU in sight, which must fail.
fn findings(variables: &[(&str, &str)]) -> String {
    let mut doctor = Command::new(env!("CARGO_BIN_EXE_doctor"));
    let output = doctor
        .env("CUDA_VISIBLE_DEVICES", "")
        .env_remove("RUST_SRC_PATH")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_missing_card_and_a_missing_compiler_each_get_a_cure() {
    let text = findings(&[("RUSTC", "no-such-compiler")]);
    assert!(text.contains("MISSING  card: ") && text.contains("compute capability 7.5"), "{text}");
    assert!(text.contains("MISSING  compiler: ") && text.contains("rustup.rs"), "{text}");
}

#[test]
#[cfg(unix)]
fn a_compiler_that_is_too_new_and_has_no_sources_gets_two_cures() {
    let text = findings(&[("RUSTC", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bare-rustc"))]);
    assert!(text.contains("Rust 1.999.0 is newer") && text.contains("rustup override set 1."), "{text}");
    assert!(text.contains("MISSING  rust-src: ") && text.contains("rustup component add rust-src"), "{text}");
}
