//! The `.pvd` file, which lists the frames of a series with their times.

use crate::{
    Result,
    file::{AtomicFile, failure, refusal},
};
use quick_xml::{
    Reader, XmlVersion,
    escape::escape,
    events::{BytesStart, Event},
};
use std::{
    error::Error,
    fs,
    io::Write,
    path::{Path, PathBuf},
};

pub(super) struct Collection {
    pub path: PathBuf,
    pub frames: Vec<Frame>,
}

pub(super) struct Frame {
    pub time: f64,
    /// Its path from the folder of the collection.
    pub file: String,
    /// The attributes that someone else has given it, such as `part`, each after a space.
    pub others: String,
}

impl Collection {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(|error| refusal(path, error))?;
        let frames = parse(&text)
            .map_err(|error| failure(path, format_args!("it is not a whole `.pvd` file ({error})")))?;
        Ok(Self { path: path.into(), frames })
    }

    pub fn write(&self) -> Result<()> {
        let line = |Frame { time, file, others }: &Frame| {
            format!("<DataSet timestep=\"{time:?}\" file=\"{}\"{others}/>\n", escape(file))
        };
        let (mut file, lines) =
            (AtomicFile::create(&self.path)?, String::from_iter(self.frames.iter().map(line)));
        let head =
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">";
        writeln!(file, "{head}\n<Collection>\n{lines}</Collection>\n</VTKFile>")
            .map_err(|error| refusal(&self.path, error))?;
        file.commit()
    }
}

fn parse(text: &str) -> Result<Vec<Frame>, Box<dyn Error>> {
    let (mut reader, mut frames) = (Reader::from_str(text), Vec::new());
    loop {
        match reader.read_event()? {
            Event::Empty(element) | Event::Start(element) if element.name().as_ref() == "DataSet" => {
                frames.push(frame(&element)?);
            }
            Event::End(element) if element.name().as_ref() == "Collection" => return Ok(frames),
            Event::Eof => return Err("its `Collection` does not end".into()),
            _ => {}
        }
    }
}

fn frame(element: &BytesStart) -> Result<Frame, Box<dyn Error>> {
    let (mut time, mut file, mut others) = (None, None, String::new());
    for attribute in element.attributes() {
        let attribute = attribute?;
        let value = attribute.normalized_value(XmlVersion::Explicit1_0)?;
        match attribute.key.as_ref() {
            "timestep" => time = Some(value.trim().parse()?),
            "file" => file = Some(value.into()),
            name => others += &format!(" {name}=\"{}\"", escape(value)),
        }
    }
    Ok(Frame {
        time: time.ok_or("a frame has no `timestep`")?,
        file: file.ok_or("a frame has no `file`")?,
        others,
    })
}
