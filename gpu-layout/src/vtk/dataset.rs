//! One file: a header in XML, and after it the raw bytes of each array.

use super::arrays::DataArray;
use crate::{
    Coordinates, Error, GpuLayout, GpuSlice, Result,
    file::{AtomicFile, refusal},
    table::{Rows, Stored},
};
use quick_xml::escape::escape;
use std::{
    any::type_name,
    io::{self, BufWriter, Seek, SeekFrom, Write},
    path::Path,
};

/// VTK counts the points along an axis of an image in 32 bits.
const MAX_SIDE: usize = i32::MAX as usize;

/// What a file says besides the fields.
pub(super) enum Dataset {
    Points(DataArray),
    Image { extent: [usize; 3], origin: [f64; 3], spacing: [f64; 3] },
}

impl Dataset {
    pub fn points<T: GpuLayout>(_: GpuSlice<T>, position: &str) -> Result<Self> {
        DataArray::position(T::SHAPE, type_name::<T>(), position).map(Self::Points)
    }

    pub fn image<T: GpuLayout, I: Coordinates, const D: usize>(
        records: GpuSlice<T, I>,
        origin: [f64; D],
        spacing: [f64; D],
    ) -> Result<Self> {
        let extent = records.extent().widen(1);
        if origin.iter().any(|x| !x.is_finite()) || spacing.iter().any(|x| !x.is_finite() || *x <= 0.0) {
            let cause = format!(
                "an image needs a finite origin and a spacing above zero, not {origin:?} and {spacing:?}"
            );
            return Err(Error::Invalid(cause));
        } else if extent.iter().any(|&side| side > MAX_SIDE) {
            return Err(Error::TooLarge {
                what: format!("a side of an image of {extent:?}"),
                limit: MAX_SIDE,
            });
        }
        let widen = |given: [f64; D], rest| [0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(rest));
        Ok(Self::Image { extent, origin: widen(origin, 0.0), spacing: widen(spacing, 1.0) })
    }

    pub fn extension(&self) -> &'static str {
        if matches!(self, Self::Points(_)) { "vtp" } else { "vti" }
    }

    pub fn write<T: GpuLayout, I: Coordinates>(&self, path: &Path, records: GpuSlice<T, I>) -> Result<()> {
        self.write_rows(path, Rows::new(records))
    }

    /// The records come to the host once, in batches, and each batch goes to its place in every array.
    fn write_rows(&self, path: &Path, records: Rows) -> Result<()> {
        let (mut file, fields, len) =
            (AtomicFile::create(path)?, DataArray::all(records.shape()), records.len());
        let refused = |error| refusal(path, error);
        let position = if let Self::Points(position) = self { Some(position) } else { None };
        let arrays = Vec::from_iter(fields.iter().chain(position));

        let mut sizes = Vec::from_iter(arrays.iter().map(|array| (array.record_bytes() * len) as u64));
        sizes.extend(position.iter().flat_map(|_| [8 * len as u64, 8 * len.min(1) as u64]));
        let mut offsets = vec![0];
        sizes.iter().for_each(|size| offsets.push(offsets[offsets.len() - 1] + 8 + size));
        let header = self.header(&arrays, &offsets, len);
        let seek = |file: &mut AtomicFile, offset: u64| {
            file.seek(SeekFrom::Start(header.len() as u64 + offset)).map(drop)
        };

        let mut frame = || -> io::Result<()> {
            file.write_all(header.as_bytes())?;
            for (&offset, size) in offsets.iter().zip(&sizes) {
                seek(&mut file, offset)?;
                file.write_all(&size.to_le_bytes())?;
            }
            if position.is_some() {
                // One cell holds all the points, since ParaView draws only cells.
                seek(&mut file, offsets[arrays.len()] + 8)?;
                let mut out = BufWriter::with_capacity(1 << 16, &mut file);
                let ends = (len > 0).then_some(len as u64);
                (0..len as u64)
                    .chain([sizes[arrays.len() + 1]])
                    .chain(ends)
                    .try_for_each(|n| out.write_all(&n.to_le_bytes()))?;
                out.flush()?;
            }
            seek(&mut file, offsets[sizes.len()])?;
            file.write_all(b"\n</AppendedData>\n</VTKFile>\n")
        };
        frame().map_err(refused)?;

        for rows in Stored::batches(records.shape(), len) {
            let mut batch = records.download(rows.clone())?;
            for (array, offset) in arrays.iter().zip(&offsets) {
                seek(&mut file, offset + 8 + (rows.start * array.record_bytes()) as u64).map_err(refused)?;
                // SAFETY: these are valid records.
                file.write_all(&unsafe { array.bytes(&mut batch) }).map_err(refused)?;
            }
        }
        file.commit()
    }

    fn header(&self, arrays: &[&DataArray], offsets: &[u64], len: usize) -> String {
        let element = |name: &str, number: &str, components: usize, offset: u64| {
            let name = escape(name);
            format!(
                "<DataArray Name=\"{name}\" type=\"{number}\" NumberOfComponents=\"{components}\" format=\"appended\" offset=\"{offset}\"/>\n"
            )
        };
        let each = arrays.iter().zip(offsets);
        let mut elements = Vec::from_iter(
            each.map(|(array, &at)| element(&array.name, &array.number.0, array.components, at)),
        );
        let (kind, attributes, piece, geometry) = match self {
            Self::Points(_) => {
                let [members, ends] = [("connectivity", 0), ("offsets", 1)]
                    .map(|(name, k)| element(name, "Int64", 1, offsets[arrays.len() + k]));
                let points = elements.pop().expect("the position is the last array");
                let piece = format!("NumberOfPoints=\"{len}\" NumberOfVerts=\"{}\"", len.min(1));
                (
                    "PolyData",
                    String::new(),
                    piece,
                    format!("<Points>\n{points}</Points>\n<Verts>\n{members}{ends}</Verts>\n"),
                )
            }
            Self::Image { extent, origin, spacing } => {
                let extent = extent.map(|side| format!("0 {}", side as i64 - 1)).join(" ");
                let [origin, spacing] =
                    [origin, spacing].map(|numbers| numbers.map(|x| format!("{x:?}")).join(" "));
                let attributes =
                    format!(" WholeExtent=\"{extent}\" Origin=\"{origin}\" Spacing=\"{spacing}\"");
                ("ImageData", attributes, format!("Extent=\"{extent}\""), String::new())
            }
        };
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
            <VTKFile type=\"{kind}\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n\
            <{kind}{attributes}>\n<Piece {piece}>\n<PointData>\n{}</PointData>\n{geometry}</Piece>\n</{kind}>\n\
            <AppendedData encoding=\"raw\">\n_",
            elements.concat()
        )
    }
}
