//! Reads the end of a trajectory that this program wrote, however long that is.

use crate::{
    formats::{is_xyz, row::Row},
    system::System,
};
use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

/// No line of a frame is longer than this, but for the table of the potential.
const LINE_BYTES: usize = 256;

pub struct Frame {
    pub step: u64,
    pub time: Option<f64>,
    pub positions: Vec<[f64; 3]>,
    /// The bytes after it, which a killed run has left of another.
    pub excess: u64,
}

/// The last whole frame, if it has as many atoms as this system.
pub fn last_frame(path: &Path, system: &System) -> Option<Frame> {
    let most = 2 * LINE_BYTES * (system.atoms.len() + system.pairs.len() + 16);
    let bytes = ending(path, fs::metadata(path).ok()?.len(), most as u64).ok()?;
    // One letter of one byte for each byte, so that a place in the text is a place in the file.
    let tail = String::from_iter(bytes.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '?' }));
    let is_xyz = is_xyz(path);
    let (mark, head_lines, first_column) = if is_xyz { ("Lattice=", 1, 1) } else { ("ITEM: TIMESTEP", 9, 3) };
    let parse = |(start, _): (usize, &str)| {
        let mut lines = tail[start..].split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let head = Vec::from_iter(lines.by_ref().take(head_lines));
        let rows = Vec::from_iter(lines.take(system.atoms.len()));
        let positions = rows
            .iter()
            .map(|line| Row::new(0, line).vector(first_column).ok())
            .collect::<Option<Vec<_>>>()?;
        let value = |key| head.first()?.split(' ').find_map(|word| word.strip_prefix(key));
        let step = if is_xyz { value("Step=")? } else { head.get(1)?.trim() };
        // The run's own steps are added to this one, which must leave room for them.
        let step = step.parse::<i64>().ok()?.try_into().ok()?;
        let time = value("Time=").and_then(|time| time.parse().ok());
        let excess =
            (tail.len() - start - head.iter().chain(&rows).map(|line| line.len()).sum::<usize>()) as u64;
        (positions.len() == system.atoms.len()).then_some(Frame { step, time, positions, excess })
    };
    tail.rmatch_indices(mark).take(2).find_map(parse)
}

/// A checksum of the bytes just before `end`.
pub fn checksum(path: &Path, end: u64) -> io::Result<u32> {
    let mut sum = flate2::Crc::new();
    sum.update(&ending(path, end, 4096)?);
    Ok(sum.sum())
}

/// Up to `most` bytes of a file, which end at `end`.
fn ending(path: &Path, end: u64, most: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, vec![0; most.min(end) as usize]);
    file.seek(SeekFrom::Start(end.saturating_sub(most)))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}
