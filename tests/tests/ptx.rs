//! What the GPU build makes of the kernels. These need `rust-src`, and some `ptxas`; `.ci/run` runs them.

use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
};

/// One variant of each of a kernel's instances.
fn ptx(kernel: &str, variant: &str) -> Vec<String> {
    let file = fs::read_to_string(format!("{}/{kernel}.ptx", env!("GPU_LAYOUT_PTX"))).unwrap();
    let entries = file.split("//! kernel ").filter(|entry| entry.contains(&format!(" variant={variant} ")));
    entries.map(|entry| entry.split_once('\n').unwrap().1.to_owned()).collect()
}

/// The loads and the stores of columns, as their types.
fn traffic(ptx: &str) -> [Vec<&str>; 2] {
    ["ld.global.", "st.global."].map(|opcode| {
        let instructions =
            ptx.lines().filter_map(|line| line.trim().strip_prefix(opcode)?.split_whitespace().next());
        instructions.map(|kind| kind.trim_start_matches("nc.")).collect()
    })
}

#[track_caller]
fn assert_moves(kernel: &str, loads: usize, stores: usize) {
    for variant in ["columns", "general"] {
        let ptx = &ptx(kernel, variant)[0];
        // The general entry can also read a length from the device.
        let columns = traffic(ptx).map(|kinds| kinds.into_iter().filter(|kind| *kind != "b64").count());
        assert_eq!(columns, [loads, stores], "{ptx}");
        let generic = ptx.lines().any(|line| {
            ["ld.b32", "st.b32", "ld.b8", "st.b8", ".local"]
                .iter()
                .any(|start| line.trim().starts_with(start))
        });
        assert!(!generic, "{ptx}");
    }
}

#[test]
#[ignore = "needs rust-src"]
fn drift_loads_six_columns_and_stores_three() {
    assert_moves("drift", 6, 3);
}

#[test]
#[ignore = "needs rust-src"]
fn a_group_is_moved_as_one_vector() {
    let vectors = |kernel| {
        let is_vector = |kind: &&str| ["v4.b32", "v2.b64"].contains(kind);
        traffic(&ptx(kernel, "columns")[0]).map(|kinds| Vec::from_iter(kinds.iter().map(is_vector)))
    };
    assert_eq!(vectors("reach_of"), [vec![false, true], vec![false]]);
    assert_eq!(vectors("roll"), [vec![true, true], vec![true]]);
}

#[test]
#[ignore = "needs rust-src"]
fn untouched_bools_and_enums_are_not_stored_again() {
    assert_moves("grow_older", 1, 1);
}

#[test]
#[ignore = "needs rust-src"]
fn an_enum_moves_only_the_columns_that_a_kernel_uses() {
    assert_moves("stir", 1, 1);
    let moved = |kernel| traffic(&ptx(kernel, "columns")[0]).map(|kinds| kinds.join(" "));
    assert_eq!(moved("weigh")[1], "b64");
    assert!(!moved("compress").concat().contains("b64"), "{:?}", moved("compress"));
    assert!(moved("count_fluid")[0].split(' ').all(|kind| kind == "b8"), "{:?}", moved("count_fluid"));
}

#[test]
#[ignore = "needs rust-src"]
fn a_struct_of_parameters_compiles_to_the_code_of_its_parts() {
    for variant in ["columns", "general"] {
        let [whole, parts] = ["look_up_in_a_struct", "look_up_in_parts"].map(|kernel| {
            let lines = ptx(kernel, variant).remove(0).replace(kernel, "");
            // Labels have the function's number in the module.
            Vec::from_iter(
                lines.lines().filter(|line| !line.contains("$L__") && !line.contains("//")).map(String::from),
            )
        });
        assert_eq!(whole, parts);
    }
}

#[test]
#[ignore = "needs rust-src"]
fn a_kernel_that_writes_one_field_moves_what_it_uses() {
    assert_moves("pull_from_above", 1, 1);
}

#[test]
#[ignore = "needs rust-src"]
fn assertions_helpers_and_picked_elements_move_only_what_they_use() {
    assert_moves("checked_with_assert_eq", 1, 1);
    assert_moves("through_helpers", 1, 1);
    assert_eq!(traffic(&ptx("index_a_copy", "columns")[0])[1], ["b32"]);
}

#[test]
#[ignore = "needs rust-src and ptxas"]
fn two_fields_of_sixty_four_need_no_stack_frame() {
    assert_moves("two_of_many", 2, 1);
    for variant in ["columns", "batched", "general"] {
        let mut command = Command::new("ptxas");
        let command = command
            .args(["-v", "-arch=sm_90", "-o", "/dev/null", "-"])
            .stdin(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(ptx("two_of_many", variant)[0].as_bytes()).unwrap();
        let report = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert!(report.contains(" 0 bytes stack frame"), "{report}");
    }
}

#[test]
#[ignore = "needs rust-src"]
fn a_wide_column_is_gathered_with_one_load() {
    let gathers = ptx("gather", "columns");
    assert!(
        gathers.iter().any(|ptx| traffic(ptx) == [vec!["b32", "v2.b64"], vec!["v2.b64"]]),
        "{:?}",
        Vec::from_iter(gathers.iter().map(|ptx| traffic(ptx)))
    );
}

#[test]
#[ignore = "needs rust-src"]
fn only_what_a_kernel_cannot_write_is_loaded_as_read_only() {
    let loads = |kernel| {
        let ptx = &ptx(kernel, "columns")[0];
        ["ld.global.b32", "ld.global.nc.b32"].map(|opcode| ptx.contains(opcode))
    };
    assert_eq!([loads("drift"), loads("column_sums")], [[true, false], [false, true]]);
}

#[test]
#[ignore = "needs rust-src"]
fn an_atomic_operation_whose_result_is_unused_is_a_reduction() {
    let ptx = &ptx("clear_and_flip", "columns")[0];
    let reductions = ["and", "xor"].map(|name| ptx.contains(&format!("red.relaxed.gpu.global.{name}.b32")));
    assert_eq!(reductions, [true; 2], "{ptx}");
}

#[test]
#[ignore = "needs rust-src"]
fn a_large_array_that_is_left_alone_is_not_moved() {
    assert_moves("next_species", 1, 1);
}

#[test]
#[ignore = "needs rust-src"]
fn a_reference_moves_only_the_element_that_is_indexed() {
    assert_moves("share_in_first", 2, 2);
}

#[test]
#[ignore = "needs rust-src"]
fn a_field_that_is_only_overwritten_sometimes_is_not_loaded() {
    assert_moves("restart", 1, 2);
    assert_eq!(ptx("wrap", "batched").len(), 1);
}

#[test]
#[ignore = "needs rust-src"]
fn a_loop_that_looks_records_up_is_unrolled_and_loads_after_its_checks() {
    let ptx = &ptx("sum_listed", "columns")[0];
    let most = ptx.split("bra").map(|straight| traffic(straight)[0].len()).max();
    assert_eq!(most, Some(8), "{ptx}");
}

#[test]
#[ignore = "needs rust-src"]
fn only_fast_math_leaves_the_rounding_open() {
    let is_relaxed = |kernel| ptx(kernel, "columns")[0].contains("\tmul.f32");
    assert_eq!([is_relaxed("evaluate"), is_relaxed("evaluate_fast")], [false, true]);
}

#[test]
#[ignore = "needs rust-src"]
fn a_barrier_between_two_branches_on_one_condition_stays_one() {
    assert_eq!(ptx("swap_halves", "columns")[0].lines().filter(|line| line.contains("bar.red")).count(), 1);
}
