//! Mistakes that must not compile, and the messages that they get.

#[test]
#[ignore = "compares the wording of Rust 1.95; `.ci/run` runs it"]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
