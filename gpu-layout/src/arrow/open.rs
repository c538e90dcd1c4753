//! Guards the `arrow` crates' reader against damaged files.

use super::{failure, refusal};
use crate::Result;
use arrow_ipc::reader::{FileReader, read_footer_length};
use arrow_schema::ArrowError;
use std::{
    fs::File,
    io::{BufReader, Read, Seek, SeekFrom},
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

/// The footer's length, and the format's mark.
const TRAILER_BYTES: usize = 10;

pub(super) fn open(path: &Path) -> Result<FileReader<BufReader<File>>> {
    let mut file = File::open(path).map_err(|error| refusal(path, error))?;
    decode(path, || expect_blocks_inside(&mut file).and_then(|()| FileReader::try_new_buffered(file, None)))
}

/// The reader panics on some kinds of damage.
pub(super) fn decode<R>(path: &Path, step: impl FnOnce() -> Result<R, ArrowError>) -> Result<R> {
    const DAMAGED: &str = "it is cut short, damaged, or not an Arrow IPC file";
    let outcome = catch_unwind(AssertUnwindSafe(step)).map_err(|_| failure(path, DAMAGED))?;
    outcome.map_err(|error| failure(path, format_args!("{DAMAGED} ({error})")))
}

/// The reader clears as much memory as the footer says that a block has, before it finds the file too short.
fn expect_blocks_inside(file: &mut File) -> Result<(), ArrowError> {
    let mut trailer = [0; TRAILER_BYTES];
    let end = file.seek(SeekFrom::End(-(TRAILER_BYTES as i64)))?;
    file.read_exact(&mut trailer)?;
    let len = read_footer_length(trailer)?;
    file.seek(SeekFrom::End(-((TRAILER_BYTES + len) as i64)))?;
    let mut footer = vec![0; len];
    file.read_exact(&mut footer)?;
    let footer =
        arrow_ipc::root_as_footer(&footer).map_err(|error| ArrowError::ParseError(error.to_string()))?;
    for block in [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten() {
        let parts = [block.offset(), block.metaDataLength().into(), block.bodyLength()];
        if parts.into_iter().map(|part| part as u64).fold(0, u64::saturating_add) > end {
            return Err(ArrowError::ParseError("a block ends after the file".into()));
        }
    }
    Ok(())
}
