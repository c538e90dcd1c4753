//! A profile as text.

use super::{Kind, Profile, Resources, Row};
use std::{fmt, time::Duration};

/// Lines are broken between words before this many characters.
const WIDTH: usize = 110;

/// Writes words after `start`, with the later lines indented as far.
fn paragraph(f: &mut fmt::Formatter<'_>, start: &str, text: &str) -> fmt::Result {
    let indent = start.trim_start_matches('\n').chars().count();
    let mut column = indent;
    f.write_str(start)?;
    for word in text.split(' ') {
        let len = word.chars().count() + 1;
        if column > indent && column + len > WIDTH {
            write!(f, "\n{:indent$}", "")?;
            column = indent;
        }
        write!(f, " {word}")?;
        column += len;
    }
    writeln!(f)
}

/// A figure, or a dash if it is not known.
fn cell(figure: Option<String>) -> String {
    figure.unwrap_or_else(|| "-".into())
}

fn write_row(
    f: &mut fmt::Formatter<'_>,
    row: &Row,
    longest: usize,
    total: Duration,
    copy_rate: Option<f64>,
) -> fmt::Result {
    let (Row { name, calls, .. }, seconds) = (row, row.time.as_secs_f64());
    let rate = row.bytes.filter(|_| seconds > 0.0).map(|bytes| bytes as f64 / seconds);
    write!(
        f,
        "{name:longest$} {calls:7} {:10.3} {:5.1}% {:>10} {:>8} {:>7}",
        1e3 * seconds,
        100.0 * seconds / total.as_secs_f64().max(f64::MIN_POSITIVE),
        cell(row.bytes.map(|bytes| format!("{:.1}", bytes as f64 / 1e6))),
        cell(rate.map(|rate| format!("{:.1}", rate / 1e9))),
        cell(rate.zip(copy_rate).map(|(rate, most)| format!("{:.0}%", 100.0 * rate / most))),
    )?;
    if let Some(Resources { registers, occupancy, stack_bytes }) = row.resources {
        write!(f, " {registers:9} {:8.0}% {stack_bytes:5}", 100.0 * occupancy)?;
    }
    writeln!(f)?;
    if row.kind == Kind::Kernel && row.bytes.is_none() {
        writeln!(f, "    its columns are unknown, since it was not compiled for the GPU")?;
    }
    for (verb, names) in ["reads", "gathers", "writes", "scatters"]
        .iter()
        .zip(&row.marked)
        .filter(|(_, names)| !names.is_empty())
    {
        paragraph(f, &format!("    {verb:8}"), &names.join(", "))?;
    }
    Ok(())
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return write!(f, "The profile is empty: no kernel ran, and nothing was copied.");
        }
        let longest = self.rows.iter().map(|row| row.name.chars().count()).fold(0, usize::max);
        for (device, copy_rate) in &self.devices {
            let rows = || self.rows.iter().filter(|row| row.device == *device);
            let total = rows().map(|row| row.time).sum::<Duration>();
            write!(f, "Profile of {device}: {:.3} ms of work.", 1e3 * total.as_secs_f64())?;
            copy_rate.iter().try_for_each(|rate| write!(f, " A plain copy moves {:.1} GB/s.", rate / 1e9))?;
            write!(f, "\n{:longest$}   calls         ms  share         MB     GB/s of copy", "")?;
            writeln!(
                f,
                "{}",
                if rows().any(|row| row.resources.is_some()) { " registers occupancy stack" } else { "" }
            )?;
            rows().try_for_each(|row| write_row(f, row, longest, total, *copy_rate))?;
            writeln!(f)?;
        }
        if self.rows.iter().flat_map(|row| row.marked.iter().flatten()).any(|name| name.ends_with('?')) {
            writeln!(
                f,
                "A field with `?` is moved only under a condition. Its loads are all counted, and its stores are not."
            )?;
        }
        self.trace.remark().iter().try_for_each(|remark| writeln!(f, "{remark}"))?;
        f.write_str(if self.advice.is_empty() { "There is no advice." } else { "What to try:" })?;
        for (number, advice) in (1..).zip(&self.advice) {
            paragraph(f, &format!("\n{number}."), &advice.reason)?;
            advice.text.iter().try_for_each(|text| writeln!(f, "       {text}"))?;
        }
        Ok(())
    }
}
