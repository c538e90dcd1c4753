//! Mistakes that must not compile, and the messages that they get.

#[test]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
