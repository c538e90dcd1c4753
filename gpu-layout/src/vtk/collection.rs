//! The `.pvd` file, which lists the frames of a series with their times.

use crate::{
    Result,
    file::{AtomicFile, failure, refusal},
};
use quick_xml::{Reader, escape::escape, events::Event};
use std::{
    error::Error,
    fs,
    io::Write,
    path::{Path, PathBuf},
};

pub(super) struct Collection {
    pub path: PathBuf,
    /// The time of each, and its file's path from the folder of the collection.
    pub frames: Vec<(f64, String)>,
}

impl Collection {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(|error| refusal(path, error))?;
        let frames = parse(&text)
            .map_err(|error| failure(path, format_args!("it is not a whole `.pvd` file ({error})")))?;
        Ok(Self { path: path.into(), frames })
    }

    pub fn write(&self) -> Result<()> {
        let line = |(time, file): &(f64, String)| {
            format!("<DataSet timestep=\"{time:?}\" file=\"{}\"/>\n", escape(file))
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

fn parse(text: &str) -> Result<Vec<(f64, String)>, Box<dyn Error>> {
    let (mut reader, mut frames) = (Reader::from_str(text), Vec::new());
    loop {
        match reader.read_event()? {
            Event::Empty(element) | Event::Start(element) if element.name().as_ref() == "DataSet" => {
                let attribute = |name: &str| -> Result<String, Box<dyn Error>> {
                    let found = element.try_get_attribute(name)?.ok_or(format!("a frame has no `{name}`"))?;
                    Ok(found.normalized_value(quick_xml::XmlVersion::Explicit1_0)?.into())
                };
                frames.push((attribute("timestep")?.trim().parse()?, attribute("file")?));
            }
            Event::End(element) if element.name().as_ref() == "Collection" => return Ok(frames),
            Event::Eof => return Err("its `Collection` does not end".into()),
            _ => {}
        }
    }
}
