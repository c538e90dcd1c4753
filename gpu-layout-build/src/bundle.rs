//! Turns the compiled module into the files that `#[kernel]` embeds.
//!
//! Each entry point becomes a module of its own, so the driver compiles only those that a program launches.
//! A file holds the entries of all kernels with one name, and `all.kernels` holds every entry. An entry starts
//! with the line `//! kernel key=value …`, followed by `//! refused …` or by its PTX. When the build failed,
//! `all.kernels` and `unavailable` are the text `//! unavailable …`.

use crate::{
    Result,
    audit::Audit,
    ptx::{Item, Module, bytes_moved},
    spaces,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::Path,
};

/// The comment that `#[kernel]` plants in each entry point, followed by its properties.
const MARKER: &str = "// gpu-layout ";

/// How device code asks for its stream's status word: it is the first parameter of every kernel.
const READ_STATUS: &str = "ld.param.u64 status, [gpu_layout_parameters];";

/// An entry that gives each thread several records pays only for light kernels: those that move fewer bytes
/// than it takes to keep the memory busy, in few enough instructions to unroll.
const LIGHT_BYTES: usize = 32;
const LIGHT_INSTRUCTIONS: usize = 300;

/// One entry point: a kernel, or one instance of a generic kernel, in one of its variants.
pub(crate) struct Kernel {
    properties: String,
    ptx: String,
    light: bool,
    pub warning: Option<String>,
    pub refusal: Option<String>,
}

impl Kernel {
    fn get(&self, key: &str) -> &str {
        property(&self.properties, key)
    }

    fn section(&self) -> String {
        match &self.refusal {
            Some(refusal) => format!("//! kernel {}\n//! refused {refusal}\n", self.properties),
            None => format!("//! kernel {}\n{}", self.properties, self.ptx),
        }
    }
}

fn property<'a>(properties: &'a str, key: &str) -> &'a str {
    properties.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')).unwrap_or_default()
}

pub(crate) fn split(module: &Module, llvm_ir: &str) -> Result<Vec<Kernel>> {
    let audit = Audit::new(llvm_ir);
    let mut kernels = Vec::new();
    for entry in &module.items {
        let Some(properties) = entry.text.lines().find_map(|line| line.trim().strip_prefix(MARKER)) else {
            continue;
        };
        let needed = module.needed_by(entry);
        let about = |text| format!("kernel `{}` {text}", property(properties, "name"));
        let bytes: usize = entry.instructions().map(bytes_moved).sum();
        kernels.push(Kernel {
            properties: properties.to_owned(),
            ptx: standalone(&module.header, entry, &needed, properties),
            light: bytes <= LIGHT_BYTES && entry.instructions().count() <= LIGHT_INSTRUCTIONS,
            warning: audit.warning(entry, &needed).map(about),
            refusal: audit.refusal(needed.into_iter().chain([entry])).map(about),
        });
    }

    let light = kernels.iter().filter(|kernel| kernel.get("variant") == "columns" && kernel.light);
    let light: BTreeSet<_> = light.map(|kernel| kernel.get("id").to_owned()).collect();
    kernels.retain(|kernel| {
        kernel.get("variant") != "batched" || (light.contains(kernel.get("id")) && kernel.warning.is_none())
    });
    let mut seen = BTreeSet::new();
    match kernels.iter().find(|kernel| !seen.insert((kernel.get("id"), kernel.get("variant")))) {
        Some(twin) => {
            Err(format!("kernel `{}` is defined twice at one place; rename one", twin.get("name")).into())
        }
        None => Ok(kernels),
    }
}

/// A whole module that holds one entry, under a name that reads well in a profiler.
fn standalone(header: &str, entry: &Item, needed: &[&Item], properties: &str) -> String {
    let name = property(properties, "name").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let name = format!("{name}_{}", property(properties, "variant"));
    let resident = match property(properties, "resident") {
        "" | "0" => String::new(),
        blocks => format!(".minnctapersm {blocks}\n"),
    };
    let bounds = format!("\n.maxntid {}, 1, 1\n{resident}{{\n", property(properties, "block"));
    let mut body = spaces::specialise(entry.text.trim_start_matches(".visible "))
        .replace(&format!("{MARKER}{properties}"), "")
        .replace(&format!("{}_param_0", entry.name), "gpu_layout_parameters")
        .replacen(entry.name, &name, 1)
        .replacen("\n{\n", &bounds, 1);
    let mut items: String = needed.iter().map(|item| item.text).collect();
    if items.contains(READ_STATUS) {
        // A function cannot see the kernel's parameters, so the entry leaves the word in shared memory.
        items = items.replace(READ_STATUS, "ld.shared.u64 status, [gpu_layout_status];");
        items.insert_str(0, ".shared .align 8 .u64 gpu_layout_status;\n");
        let publish = format!(
            "\t{{ .reg .b64 status; {READ_STATUS} st.shared.u64 [gpu_layout_status], status; }}\n\tbarrier.sync 0;\n"
        );
        body = body.replacen(&bounds, &format!("{bounds}{publish}"), 1);
    }
    format!("{header}.extern .shared .align 16 .b8 gpu_layout_shared[];\n{items}.visible {body}")
}

/// The messages of one kind, once each although a kernel has several entries.
pub(crate) fn distinct<'a>(
    kernels: &'a [Kernel],
    message: impl Fn(&'a Kernel) -> &'a Option<String>,
) -> impl Iterator<Item = &'a String> {
    let messages = kernels.iter().filter_map(|kernel| Some((kernel.get("name"), message(kernel).as_ref()?)));
    messages.collect::<BTreeMap<_, _>>().into_values()
}

pub(crate) fn write(directory: &Path, kernels: &std::result::Result<Vec<Kernel>, String>) -> io::Result<()> {
    if directory.exists() {
        fs::remove_dir_all(directory)?;
    }
    fs::create_dir_all(directory)?;
    let mut files = BTreeMap::<_, String>::new();
    for kernel in kernels.iter().flatten() {
        let name = kernel.get("name").rsplit("::").next().unwrap_or_default().trim_start_matches("r#");
        *files.entry(name).or_default() += &kernel.section();
    }
    for (name, text) in &files {
        fs::write(directory.join(format!("{name}.ptx")), text)?;
    }
    let all = match kernels {
        Ok(_) => files.into_values().collect(),
        Err(reason) => format!("//! unavailable {reason}"),
    };
    if kernels.is_err() {
        fs::write(directory.join("unavailable"), &all)?;
    }
    fs::write(directory.join("all.kernels"), all)
}
