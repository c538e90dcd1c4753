//! Names the address space in loads, stores and atomics whose address provably lies in one.
//!
//! Rust has generic pointers only. With those, the driver's compiler splits vector loads, and reaches shared
//! memory the slow way. Device code passes each base address through `cvta`, and this follows it from there.
//!
//! A register that holds an address in shared memory gets a twin, which holds the same place as an offset into
//! that memory. Accesses use the twin, so the driver's compiler can compute them in 32 bits.

use super::{edit::expect, ptx::Statement};
use crate::Result;
use gpu_layout_abi::read_only_mark;
use std::collections::HashMap;

/// Global memory that nothing writes during the launch. Loads from it may be moved past any store.
const READ_ONLY: &str = "global.nc";

/// How LLVM declares the registers that hold addresses. Their twins are declared beside them.
const ADDRESS_REGISTERS: &str = "%rd<";

#[derive(Clone, Copy, PartialEq)]
enum Value {
    /// Computed from no known address.
    Plain,
    /// A known address, plus plain offsets.
    In(&'static str),
    /// Anything else.
    Mixed,
}

impl Value {
    fn either(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::In(READ_ONLY), Self::In("global")) | (Self::In("global"), Self::In(READ_ONLY)) => {
                Self::In("global")
            }
            _ => Self::Mixed,
        }
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Plain, value) | (value, Self::Plain) => value,
            _ => Self::Mixed,
        }
    }
}

impl Statement<'_> {
    /// What it leaves in its targets, or `None` while a source is still unknown.
    fn result(&self, known: &HashMap<&str, Value>) -> Option<Value> {
        let source = |index: usize| {
            let name = self.sources.get(index)?.trim_matches(['{', '}']);
            if name.starts_with("%r") { known.get(name).copied() } else { Some(Value::Plain) }
        };
        let scrambled = |value| if value == Value::Plain { value } else { Value::Mixed };
        let mut parts = self.opcode.split('.');
        Some(match (parts.next()?, parts.next()?) {
            ("cvta", "global") if self.sources[0].ends_with(read_only_mark!()) => Value::In(READ_ONLY),
            ("cvta", "global") => Value::In("global"),
            ("cvta", "shared") => Value::In("shared"),
            ("cvta", _) => Value::Mixed,
            // LLVM never writes `mov.s64`: that is device code vouching for a plain number.
            ("ld" | "atom" | "setp", _) | ("mov", "s64") => Value::Plain,
            ("mov", "b64" | "u64") if self.sources.len() == 1 && !self.targets.starts_with('{') => source(0)?,
            ("selp", _) => [source(0), source(1)].into_iter().flatten().reduce(Value::either)?,
            ("add", "s64") => source(0)?.plus(source(1)?),
            ("sub", "s64") => source(0)?.plus(scrambled(source(1)?)),
            // How LLVM adds a small offset to an aligned address.
            ("or", "b64") if self.sources[1].parse::<u8>().is_ok() => source(0)?,
            ("mad", _) if self.opcode.ends_with("64") || self.opcode.contains("wide") => {
                scrambled(source(0)?.plus(source(1)?)).plus(source(2)?)
            }
            _ => scrambled(
                (0..self.sources.len())
                    .try_fold(Value::Plain, |all, index| Some(all.plus(source(index)?)))?,
            ),
        })
    }
}

/// Rewrites the text of one function.
pub(crate) fn specialise(function: &str, place: &str) -> Result<String> {
    let statements: Vec<_> =
        function.lines().flat_map(|line| line.split(';')).filter_map(Statement::parse).collect();
    let (mut known, mut changed) = (HashMap::new(), true);
    while std::mem::take(&mut changed) {
        for statement in &statements {
            let Some(value) = statement.result(&known) else { continue };
            for target in statement.targets.split([',', '{', '|', ' ']).filter(|name| name.starts_with("%r"))
            {
                let joined = known.get(target).map_or(value, |&before: &Value| before.either(value));
                changed |= known.insert(target, joined) != Some(joined);
            }
        }
    }
    if known.values().any(|&value| value == Value::In("shared")) {
        expect(function, ADDRESS_REGISTERS, place)?;
    }
    let lines = function.lines().map(|line| {
        let twins: String = line.split(';').filter_map(|text| twin(text, &known)).collect();
        rewrite(line, &known).unwrap_or_else(|| line.to_owned()) + &twins + "\n"
    });
    Ok(lines.collect())
}

fn twin_name(register: &str) -> String {
    register.replace("%rd", "%shared")
}

/// The statement that does for the twins what this one does for its registers.
fn twin(text: &str, known: &HashMap<&str, Value>) -> Option<String> {
    if text.trim_start().starts_with(".reg") && text.contains(ADDRESS_REGISTERS) {
        return Some(format!("{};", twin_name(text)));
    }
    let is_shared = |name: &str| known.get(name) == Some(&Value::In("shared"));
    let statement = Statement::parse(text).filter(|statement| is_shared(statement.targets))?;
    let operands = [statement.targets].into_iter().chain(statement.sources);
    let operands =
        Vec::from_iter(operands.map(|name| if is_shared(name) { twin_name(name) } else { name.into() }));
    let guard = text.split_whitespace().next().filter(|word| word.starts_with('@')).unwrap_or_default();
    Some(format!(" {guard} {} {};", statement.opcode.replace("cvta.shared", "mov"), operands.join(", ")))
}

fn rewrite(line: &str, known: &HashMap<&str, Value>) -> Option<String> {
    let (opcode, operands) = line.trim().split_once(char::is_whitespace)?;
    let mut parts: Vec<_> = opcode.split('.').collect();
    let has_space = parts.iter().any(|part| ["global", "shared", "local", "param", "const"].contains(part));
    if !["ld", "st", "atom", "red"].contains(&parts[0]) || has_space {
        return None;
    }
    let address = operands.split_once('[')?.1.split(['+', ']']).next()?;
    let Value::In(space) = *known.get(address)? else { return None };
    let is_plain_load = parts[0] == "ld" && !parts.contains(&"volatile") && !parts.contains(&"gpu");
    let space = if space == READ_ONLY && !is_plain_load { "global" } else { space };
    let orderings = parts[1..]
        .iter()
        .take_while(|part| ["volatile", "relaxed", "acquire", "release", "gpu"].contains(part));
    parts.insert(1 + orderings.count(), space);
    let (opcode, operands) = (parts.join("."), operands.trim());
    Some(if space != "shared" {
        format!("\t{opcode} {operands}")
    } else {
        let operands = operands.replacen(&format!("[{address}"), "[local", 1);
        format!("\t{{ .reg .b32 local; cvt.u32.u64 local, {}; {opcode} {operands} }}", twin_name(address))
    })
}

#[cfg(test)]
mod tests {
    use super::super::edit::assert_lacks;

    fn specialise(function: &str) -> String {
        super::specialise(function, "").unwrap()
    }

    #[test]
    fn twins_need_the_declaration_of_their_registers() {
        assert_lacks(super::specialise("cvta.shared.u64 %rd2, tile;\n", ""), "%rd<");
    }

    const BASES: &str = ".reg .b64 %rd<10>;\nld.param.b64 %rd9, [p];\ncvta.global.u64 %rd1, %rd9;\ncvta.shared.u64 %rd2, tile;\n";

    fn last_line(code: &str) -> String {
        specialise(&format!("{BASES}{code}")).lines().last().unwrap().trim().to_owned()
    }

    #[test]
    fn an_address_keeps_its_space_through_offsets_and_loops() {
        let walk = "mov.b64 %rd3, %rd1;\nmad.lo.s64 %rd3, %rd9, 4, %rd3;\nld.v2.b32 {%r1, %r2}, [%rd3+8];";
        assert_eq!(last_line(walk), "ld.global.v2.b32 {%r1, %r2}, [%rd3+8];");
        let atomic = last_line("add.s64 %rd3, %rd9, %rd2;\natom.relaxed.gpu.add.u32 %r1, [%rd3], 1;");
        assert!(
            atomic.ends_with("local, %shared3; atom.relaxed.gpu.shared.add.u32 %r1, [local], 1; }"),
            "{atomic}"
        );
    }

    #[test]
    fn only_an_address_that_is_certainly_read_only_is_loaded_as_such() {
        let view = concat!("cvta.global.u64 %rd4, %rd9 ", gpu_layout_abi::read_only_mark!(), ";\n");
        assert_eq!(last_line(&format!("{view}ld.b32 %r1, [%rd4];")), "ld.global.nc.b32 %r1, [%rd4];");
        let either = format!("{view}selp.b64 %rd3, %rd1, %rd4, %p1;\nld.b32 %r1, [%rd3];");
        assert_eq!(last_line(&either), "ld.global.b32 %r1, [%rd3];");
    }

    #[test]
    fn an_address_in_shared_memory_has_a_twin_that_is_an_offset() {
        assert!(specialise(BASES).ends_with("mov.u64 %shared2, tile;\n"));
        assert!(
            last_line("@%p1 add.s64 %rd3, %rd9, %rd2;").ends_with("; @%p1 add.s64 %shared3, %rd9, %shared2;")
        );
    }

    #[test]
    fn an_address_that_could_be_in_either_space_stays_generic() {
        for code in [
            "selp.b64 %rd3, %rd1, %rd2, %p1;",
            "mov.b64 %rd3, %rd1;\n@%p1 mov.b64 %rd3, %rd9;",
            "sub.s64 %rd4, %rd9, %rd1;\nadd.s64 %rd3, %rd4, %rd1;",
            "ld.b64 %rd3, [%rd1];",
        ] {
            assert_eq!(last_line(&format!("{code}\nst.b32 [%rd3], 0;")), "st.b32 [%rd3], 0;", "{code}");
        }
    }
}
