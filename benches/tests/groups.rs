//! The program's choice of benchmarks. Building this test also compiles their kernels for the GPU.

use std::process::Command;

#[test]
fn an_unknown_group_is_refused_with_a_list_of_the_groups() {
    let output = Command::new(env!("CARGO_BIN_EXE_benches")).arg("no-such-group").output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && message.contains("the groups are cpu, "), "{message}");
}
