//! Finds what would make a kernel wrong on the GPU, and which kernels use its stack.

use super::{edit::unexpected, ptx::Item};
use crate::Result;
use gpu_layout_abi::{missing_symbol, names::BrokenKernel};
use std::collections::{HashMap, HashSet};

/// The driver links this one in itself.
const PROVIDED_BY_DRIVER: &str = "vprintf";

/// What the LLVM IR shows and the PTX no longer does.
#[derive(Default)]
pub(crate) struct Audit {
    functions: HashSet<String>,
    /// Functions with an operation that the GPU gets wrong, and what to say about it.
    faults: HashMap<String, &'static str>,
    mutable_statics: HashSet<String>,
    /// Functions with more than a scalar on the stack.
    stacks: HashSet<String>,
}

impl Audit {
    pub fn new(llvm_ir: &str) -> Self {
        let mut audit = Self::default();
        let mut function = None;
        for line in llvm_ir.lines() {
            if line.starts_with("define ") {
                function = symbol(line);
                audit.functions.extend(function.clone());
            } else if line.starts_with('@') {
                if line.split(' ').find(|word| matches!(*word, "global" | "constant")) == Some("global") {
                    audit.mutable_statics.extend(symbol(line));
                }
            } else if let (Some(function), Some(fault)) = (&function, fault_in(line)) {
                audit.faults.insert(function.clone(), fault);
            } else if stack_bytes(line).is_some() {
                audit.stacks.extend(function.clone());
            }
        }
        audit
    }

    /// Fails if the PTX defines a function that the audit has not read, and so could not refuse.
    pub fn expect_read(&self, items: &[Item]) -> Result<()> {
        match items.iter().find(|item| item.is_function_body() && !self.functions.contains(item.name)) {
            Some(item) => Err(unexpected("the LLVM IR", &format!("define @{}", item.name))),
            None => Ok(()),
        }
    }

    /// Why the kernel made of these items must not run on a GPU, if there is a reason.
    pub fn refusal<'i>(&self, mut items: impl Iterator<Item = &'i Item<'i>>) -> Option<String> {
        items.find_map(|item| {
            if item.text.starts_with(".extern .func") && item.name != PROVIDED_BY_DRIVER {
                Some(match item.name {
                    missing_symbol!(heap) => {
                        "uses the heap, as `Vec`, `Box` and `String` do, and a kernel has none; use an array"
                            .into()
                    }
                    missing_symbol!(thread_local) => "uses a thread-local variable, which a GPU lacks".into(),
                    missing_symbol!(print) => {
                        "prints with a macro of `std`; write `gpu_layout::kernel_println!`".into()
                    }
                    name => match BrokenKernel::message(name) {
                        Some(error) => format!(
                            "does not compile for the GPU: {}",
                            String::from_utf8_lossy(&Vec::from_iter(error))
                        ),
                        None => format!("calls `{name}`, which does not exist on the GPU"),
                    },
                })
            } else if self.mutable_statics.contains(item.name) {
                Some("uses a mutable static, which the GPU cannot share; pass the data as a parameter".into())
            } else {
                self.faults.get(item.name).map(|&fault| fault.into())
            }
        })
    }

    /// Whether an entry point keeps more than a scalar on the stack.
    pub fn uses_stack(&self, entry: &Item, needed: &[&Item]) -> bool {
        // A kernel that prints is being debugged, and formats on the stack anyway.
        self.stacks.contains(entry.name) && !needed.iter().any(|item| item.name == PROVIDED_BY_DRIVER)
    }
}

/// The first symbol on a line, as the PTX spells it.
fn symbol(line: &str) -> Option<String> {
    let name = line.split_once('@')?.1.trim_start_matches('"').split(['(', ' ', '"']).next()?;
    Some(name.replace('.', "_$_"))
}

fn fault_in(instruction: &str) -> Option<&'static str> {
    let operation =
        instruction.split_once(" = ").map_or(instruction, |(_, operation)| operation).trim_start();
    if operation.starts_with("frem ") {
        Some(
            "uses `%` on floats, which this compiler computes inexactly on the GPU; write `math::fmod(a, b)` or `a.rem_euclid(b)`",
        )
    } else if ["atomicrmw ", "cmpxchg ", "load atomic ", "store atomic "]
        .iter()
        .any(|a| operation.starts_with(a))
    {
        Some("uses `core::sync::atomic`, which loses its ordering on the GPU; take an `AtomicView` parameter")
    } else {
        None
    }
}

fn stack_bytes(instruction: &str) -> Option<usize> {
    let (bytes, _) = instruction.split_once(" = alloca [")?.1.split_once(" x i8]")?;
    bytes.parse().ok().filter(|&bytes| bytes > 8)
}
