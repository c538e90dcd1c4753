//! The flags of a run: those that were typed, and with `--resume` those that its checkpoint has kept.

use super::cli::Arguments;
use anyhow::{Result, ensure};
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, parser::ValueSource};
use gpu_layout::checkpoint::Reader;
use std::{
    ffi::OsString,
    path::{self, Path, PathBuf},
};

/// The checkpoint's part. It has the flags as they are typed, with a zero byte after each.
pub const PART: &str = "flags";

/// Besides these, a checkpoint keeps the trajectory's name.
const KEPT: &str = "dt cutoff shift skin rebuild-every thermostat temperature damping seed precision \
    thermo format msd pressure-tensor by-type trajectory-every checkpoint-every";

const TRAJECTORY: &str = "--trajectory=";

fn is_typed(matches: &ArgMatches, flag: &str) -> bool {
    matches.value_source(&flag.replace('-', "_")) == Some(ValueSource::CommandLine)
}

/// Returns the arguments, and the checkpoint to resume from. An error of usage is a `clap::Error`.
pub fn parse() -> Result<(Arguments, Option<Reader>)> {
    let mut words = Vec::from_iter(std::env::args_os());
    // A flag may need another that only the checkpoint has.
    let typed = Arguments::command().ignore_errors(true).try_get_matches_from(&words)?;
    let resume = typed.get_one::<PathBuf>("resume");
    let mut saved = resume.map(Reader::open).transpose()?;
    let mut kept = Vec::new();
    if let (Some(saved), Some(path)) = (&mut saved, resume) {
        ensure!(saved.contains(PART), "{}: it is a checkpoint of another program", path.display());
        let in_place = |flag: &str| match flag.strip_prefix(TRAJECTORY) {
            Some(name) => format!("{TRAJECTORY}{}", path.with_file_name(name).display()),
            None => flag.into(),
        };
        kept = Vec::from_iter(saved.load_text(PART)?.split_terminator('\0').map(in_place));
    }
    let name = |flag: &String| flag.trim_start_matches('-').split('=').next().unwrap_or_default().to_owned();
    kept.retain(|flag| name(flag) == "trajectory" || KEPT.split(' ').any(|known| known == name(flag)));
    let is_needed = |flag: &&String| {
        !is_typed(&typed, &name(flag)) && (name(flag) != "checkpoint-every" || is_typed(&typed, "checkpoint"))
    };
    words.extend(kept.iter().filter(is_needed).map(OsString::from));

    let matches = Arguments::command().try_get_matches_from(&words)?;
    let mut arguments = Arguments::from_arg_matches(&matches)?;
    (arguments.has_cutoff, arguments.kept) = (is_typed(&matches, "cutoff"), keep(&matches, &arguments));
    if saved.is_some() {
        let before = Arguments::try_parse_from(
            ["particles", "--checkpoint=any"].into_iter().chain(kept.iter().map(|flag| &**flag)),
        )?;
        for ((flag, then), (_, now)) in before.physics().into_iter().zip(arguments.physics()) {
            ensure!(
                then == now,
                "the checkpoint has --{flag} {then}, not {now}; to change that, write an --output and start from it"
            );
        }
        arguments.has_same_trajectory =
            before.trajectory.as_deref().map(resolve) == arguments.trajectory.as_deref().map(resolve);
        arguments.has_same_trajectory &= before.trajectory.is_some();
    }
    Ok((arguments, saved))
}

fn keep(matches: &ArgMatches, arguments: &Arguments) -> Vec<String> {
    let as_typed =
        |flag: &str| match matches.get_raw(&flag.replace('-', "_")).and_then(|mut values| values.next()) {
            Some(value) if value != "true" => format!("--{flag}={}", value.display()),
            _ => format!("--{flag}"),
        };
    let mut kept = Vec::from_iter(KEPT.split(' ').filter(|flag| is_typed(matches, flag)).map(as_typed));
    if let (Some(trajectory), Some(checkpoint)) = (&arguments.trajectory, &arguments.checkpoint) {
        // If it is in the checkpoint's folder, the two can move together.
        let (trajectory, folder) =
            (resolve(trajectory), resolve(&checkpoint.with_file_name("x")).with_file_name(""));
        kept.push(format!(
            "{TRAJECTORY}{}",
            trajectory.strip_prefix(folder).unwrap_or(&trajectory).display()
        ));
    }
    kept
}

/// One name for a file, whether or not it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let in_folder =
        || Some(path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path.into())
}
