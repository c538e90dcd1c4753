//! Makes a module of each entry point, so that the driver compiles only those that a program launches.

use super::{
    audit::Audit,
    batching, casts, cold,
    edit::{expect, replace_all, replace_first, unexpected},
    fast_math,
    ptx::{Item, Module},
    reductions::use_reductions,
    reports, signs, spaces,
    stack::Stack,
    waits, wrapping,
};
use crate::{Result, bundle::Kernel};
use gpu_layout_abi::{
    bundle::{Properties, Variant},
    entry_marker,
    names::RESIDENT_DIRECTIVE,
    parameters_symbol, read_status, shared_memory_symbol,
};
use std::collections::BTreeSet;

/// A function cannot see the kernel's parameters, so the entry leaves the status's address in this shared variable.
const STATUS: &str = "gpu_layout_status";

pub(super) struct Finished {
    pub kernel: Kernel,
    /// Whether this is the `columns` entry of a kernel that gains from a batched one.
    pub is_light: bool,
}

/// Audits and edits each entry point in some PTX, which was compiled from this LLVM IR. `skips_stores` says that
/// some of their fields are assigned only under a condition.
pub(super) fn finish(ptx: &str, llvm_ir: &str, skips_stores: bool) -> Result<Vec<Finished>> {
    let (module, audit) = (Module::parse(ptx), Audit::new(llvm_ir));
    audit.expect_read(&module.items)?;
    let mut kernels = Vec::new();
    for entry in &module.items {
        let Some(marker) = entry.text.lines().find_map(|line| line.trim().strip_prefix(entry_marker!()))
        else {
            continue;
        };
        let properties = Properties::parse(marker).ok_or_else(|| unexpected(marker, "a property"))?;
        let needed = module.needed_by(entry);
        let is_light = properties.variant == Variant::Columns && batching::pays(entry, skips_stores);
        let stack = Stack::new(entry, &needed, properties.stack);
        let code = match audit.refusal(needed.iter().copied().chain([entry])) {
            Some(refusal) => Err(refusal),
            None => Ok(standalone(&module.header, entry, &needed, properties, &stack)?),
        };
        let uses_stack = code.is_ok() && audit.uses_stack(entry, &needed);
        kernels.push(Finished {
            kernel: Kernel::new(Properties { stack: stack.bytes, ..properties }, code, uses_stack),
            is_light,
        });
    }
    if kernels.is_empty() && llvm_ir.contains(entry_marker!()) {
        return Err(unexpected("the PTX", entry_marker!()));
    }
    Ok(kernels)
}

/// The ids of the kernels that gain from a batched entry.
pub(super) fn light_kernels(finished: &[Finished]) -> BTreeSet<u64> {
    finished.iter().filter(|entry| entry.is_light).map(|entry| entry.kernel.properties().id).collect()
}

/// The entry points that go into the program, in an order that does not depend on how they were compiled.
pub(super) fn choose(finished: Vec<Finished>) -> Result<Vec<Kernel>> {
    let light = light_kernels(&finished);
    let mut kernels = Vec::from_iter(finished.into_iter().map(|entry| entry.kernel));
    kernels.sort_by_cached_key(|kernel| (kernel.properties().id, kernel.properties().variant));
    kernels.retain(|kernel| {
        let Properties { variant, id, .. } = kernel.properties();
        variant != Variant::Batched || (light.contains(&id) && !kernel.uses_stack && kernel.code.is_ok())
    });
    let mut seen = BTreeSet::new();
    if let Some(twin) =
        kernels.iter().map(Kernel::properties).find(|each| !seen.insert((each.id, each.variant)))
    {
        return Err(format!("kernel `{}` is defined twice at one place; rename one", twin.name).into());
    }
    Ok(kernels)
}

/// A whole module that holds one entry, with its launch bounds.
fn standalone(
    header: &str,
    entry: &Item,
    needed: &[&Item],
    properties: Properties,
    stack: &Stack,
) -> Result<String> {
    let place = &format!("the PTX of kernel `{}`", properties.name);
    [".version", ".target", ".address_size"].iter().try_for_each(|line| expect(header, line, place))?;
    let mut start = format!("\n.maxntid {}, 1, 1\n", properties.block);
    if properties.resident != 0 {
        start += &format!("{RESIDENT_DIRECTIVE}{}\n", properties.resident);
    }
    start += "{\n";
    start += &stack.prologue();
    let mut items = stack.declarations(properties);
    for item in needed {
        let text = waits::add_looks(&stack.guard(item, properties, place)?, false);
        items += &reports::declare_position(&signs::keep_nan_bits(&text), place)?;
    }
    if items.contains(parameters_symbol!()) {
        items = replace_all(&items, read_status!(), &format!("ld.shared.u64 status, [{STATUS}];"), place)?;
        items.insert_str(0, &format!(".shared .align 8 .u64 {STATUS};\n"));
        start += &format!("\t{{ .reg .b64 status; {} st.shared.u64 [{STATUS}], status; }}\n", read_status!());
        start += "\tbarrier.sync 0;\n";
    }

    let mut body = waits::add_looks(&use_reductions(entry.text.trim_start_matches(".visible ")), true);
    body = signs::keep_nan_bits(&spaces::specialise(&body, place)?);
    body = replace_first(&body, &format!("{}{properties}", entry_marker!()), "", place)?;
    body = replace_all(&body, &format!("{}_param_0", entry.name), parameters_symbol!(), place)?;
    let renamed = format!(".visible .entry {}", properties.symbol());
    body = replace_first(&body, &format!(".entry {}", entry.name), &renamed, place)?;
    body = replace_first(&body, "\n{\n", &start, place)?;
    items = reports::define_name(items + &reports::declare_position(&body, place)?, properties);
    let code = wrapping::rewrite(&casts::separate(&fast_math::apply(&cold::branch_to_panics(&items))))
        .map_err(|opcode| unexpected(place, &format!("{opcode} on a line of its own")))?;
    Ok(format!("{header}.extern .shared .align 16 .b8 {}[];\n{code}", shared_memory_symbol!()))
}

#[cfg(test)]
mod tests {
    use super::{super::edit::assert_lacks, *};

    const PTX: &str = concat!(
        ".version 7.0\n.target sm_75\n.address_size 64\n.func helper()\n{\n\t",
        read_status!(),
        "\n}\n.visible .entry e(\n\t.param .b64 e_param_0\n)\n{\n\t",
        entry_marker!(),
        "name=a::k variant=columns id=1 block=64 resident=2 stack=0 line=9 packed=3 native=4\n\tcall.uni helper;\n}\n"
    );
    const IR: &str = concat!(
        "define void @helper() {\n}\ndefine void @e() {\n  call void asm \"",
        entry_marker!(),
        "\"\n}\n"
    );

    #[test]
    fn an_entry_gets_its_name_its_bounds_and_a_status_for_its_functions() {
        let code = finish(PTX, IR, false).unwrap().remove(0).kernel.code.unwrap();
        let entry = ".visible .entry a__k_columns(\n\t.param .b64 gpu_layout_parameters\n)\n.maxntid 64, 1, 1\n.minnctapersm 2\n{";
        for part in [entry, "st.shared.u64 [gpu_layout_status]", "ld.shared.u64 status, [gpu_layout_status]"]
        {
            assert!(code.contains(part), "{code}");
        }
    }

    #[test]
    fn every_edit_fails_without_its_text() {
        for (from, to, missing) in [
            (".target sm_75\n", "", ".target"),
            ("ld.param.u64 status", "ld.param.b64 status", "ld.param.u64 status"),
            (entry_marker!(), "// ", entry_marker!()),
            (" block=64", "", "a property"),
            ("id=1", "id=01", "// gpu-layout name=a::k"),
            ("call.uni", "@%p1 neg.s16 %rs1, %rs1; call.uni", "neg.s16 on a line"),
            ("e_param_0", "e_argument_0", "e_param_0"),
            (".entry e", ".entry  e", ".entry e"),
            (")\n{\n\t//", ")\n{ \n\t//", "\n{\n"),
        ] {
            assert!(PTX.contains(from));
            assert_lacks(finish(&PTX.replace(from, to), IR, false), missing);
        }
    }

    #[test]
    fn a_function_that_the_audit_has_not_read_is_not_trusted() {
        assert_lacks(finish(PTX, &IR.replace("@helper", "@other"), false), "define @helper");
    }
}
