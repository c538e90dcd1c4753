//! Finds the batches of a file in either IPC format, and guards the `arrow` crates' decoder against damage.

use super::schema;
use crate::{
    Result,
    file::{failure, refusal},
};
use arrow_array::RecordBatch;
use arrow_ipc::{
    Block, MessageHeader, MetadataVersion,
    reader::{FileDecoder, read_footer_length},
};
use arrow_schema::{ArrowError, SchemaRef};
use std::{
    fmt::Display,
    fs::File,
    io::{Read, Seek, SeekFrom},
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

/// The file format starts and ends with this mark, and the stream format has none.
const MARK: &[u8] = b"ARROW1";

/// The footer's length, and the mark.
const TRAILER_BYTES: usize = 10;

/// In a stream, this comes before the length of each message. Writers before Arrow 0.15 left it out.
const CONTINUATION: u32 = u32::MAX;

/// A file whose batches have been found, and not yet read.
pub(crate) struct Table {
    pub schema: SchemaRef,
    batches: Vec<Block>,
    source: Source,
}

struct Source {
    file: File,
    /// Where the table is in the file.
    start: u64,
    len: u64,
}

impl Table {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| refusal(path, error))?;
        let len = file.metadata().map_err(|error| refusal(path, error))?.len();
        Self::within(path, file, 0, len)
    }

    /// Opens a table that is a part of a file.
    pub fn within(path: &Path, file: File, start: u64, len: u64) -> Result<Self> {
        decode(path, || {
            let mut source = Source { file, start, len };
            if source.read(0, MARK.len() as u64)? == MARK {
                Self::of_file(source)
            } else {
                Self::of_stream(source)
            }
        })
    }

    /// The file format lists its batches in a footer.
    fn of_file(mut source: Source) -> Result<Self, ArrowError> {
        let end = source.len.saturating_sub(TRAILER_BYTES as u64);
        let len = read_footer_length(source.read_array(end)?)? as u64;
        let footer = source.read(end.saturating_sub(len), len)?;
        let footer = arrow_ipc::root_as_footer(&footer).map_err(malformed)?;
        let schema = schema::read(footer.schema().ok_or_else(|| malformed("it has no schema"))?)?.into();
        let batches = footer.recordBatches().ok_or_else(|| malformed("it has no list of batches"))?;
        Ok(Self { schema, batches: batches.iter().copied().collect(), source })
    }

    /// The stream format is a row of messages. An empty one must end it, or a cut could pass for the end.
    fn of_stream(mut source: Source) -> Result<Self, ArrowError> {
        let (mut start, mut head, mut batches) = (0, None, Vec::new());
        loop {
            let (prefix, len) = match u32::from_le_bytes(source.read_array(start)?) {
                CONTINUATION => (8, u32::from_le_bytes(source.read_array(start + 4)?)),
                len => (4, len),
            };
            if len == 0 {
                let schema = head.ok_or_else(|| malformed("it has no schema"))?;
                return Ok(Self { schema, batches, source });
            }
            let metadata_len = i32::try_from(prefix + u64::from(len)).map_err(malformed)?;
            let message = source.read(start + prefix, len.into())?;
            let message = arrow_ipc::root_as_message(&message).map_err(malformed)?;
            let block = Block::new(start as i64, metadata_len, message.bodyLength());
            match (message.header_as_schema(), message.header_type()) {
                (Some(schema), _) if head.is_none() => head = Some(schema::read(schema)?.into()),
                (_, MessageHeader::RecordBatch) => batches.push(block),
                (_, MessageHeader::DictionaryBatch) => {}
                (_, other) => return Err(malformed(format_args!("a {other:?} message is out of place"))),
            }
            start = start.saturating_add(block_len(&block));
        }
    }

    /// Reads the batches in turn, each with these columns in this order. The other columns are not decoded.
    pub fn batches(self, path: &Path, columns: Vec<usize>) -> impl Iterator<Item = Result<RecordBatch>> {
        let Self { schema, batches, mut source } = self;
        // With this version the decoder takes each message's own. That of pyarrow's footer can be newer.
        let decoder = FileDecoder::new(schema, MetadataVersion::V1).with_projection(columns);
        batches.into_iter().map(move |block| {
            decode(path, || {
                let bytes = source.read(block.offset() as u64, block_len(&block))?;
                decoder
                    .read_record_batch(&block, &bytes.into())?
                    .ok_or_else(|| malformed("a batch is missing"))
            })
        })
    }
}

impl Source {
    /// Checks the range first, since a damaged length could ask for any amount of memory.
    fn read(&mut self, start: u64, len: u64) -> Result<Vec<u8>, ArrowError> {
        if start.saturating_add(len) > self.len {
            return Err(malformed("a block ends after the file"));
        }
        let mut bytes = vec![0; len as usize];
        self.file.seek(SeekFrom::Start(self.start + start))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn read_array<const LEN: usize>(&mut self, start: u64) -> Result<[u8; LEN], ArrowError> {
        Ok(self.read(start, LEN as u64)?.try_into().expect("that many were read"))
    }
}

/// A negative part makes the length larger than any file.
fn block_len(block: &Block) -> u64 {
    (block.metaDataLength() as u64).saturating_add(block.bodyLength() as u64)
}

fn malformed(cause: impl Display) -> ArrowError {
    ArrowError::ParseError(cause.to_string())
}

/// The `arrow` crates panic on some kinds of damage.
fn decode<R>(path: &Path, step: impl FnOnce() -> Result<R, ArrowError>) -> Result<R> {
    const DAMAGED: &str = "it is cut short, damaged, or not an Arrow IPC file";
    let outcome = catch_unwind(AssertUnwindSafe(step)).map_err(|_| failure(path, DAMAGED))?;
    outcome.map_err(|error| failure(path, format_args!("{DAMAGED} ({error})")))
}
