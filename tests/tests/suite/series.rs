//! Series for ParaView. The test `peers` has VTK read their frames.

use crate::support::*;
use gpu_layout::{
    prelude::*,
    random::Random,
    vtk::{self, Series},
};
use std::{fs, path::Path};

/// The time and the file of each frame.
fn listed(path: &Path) -> Vec<(f64, String)> {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.ends_with("</VTKFile>\n"));
    let frames =
        text.lines().filter(|line| line.starts_with("<DataSet")).map(|line| Vec::from_iter(line.split('"')));
    Vec::from_iter(frames.map(|parts| (parts[1].parse().unwrap(), parts[3].replace("&amp;", "&"))))
}

#[test]
fn each_frame_has_the_records_as_they_were_and_the_list_has_only_whole_frames() {
    on_each_device(|device| {
        let folder = tempfile::tempdir().unwrap();
        let [path, alone] = ["a&b.pvd", "alone.vtp"].map(|name| folder.path().join(name));
        let (mut series, mut points) = (Series::create(&path)?, upload(device, [[0.0_f32; 2]; 5000]));
        for step in 0..20 {
            points.fill([step as f32; 2])?;
            series.add_points(step.into(), &points, "value")?;
            assert!(listed(&path).iter().all(|(_, file)| folder.path().join(file).exists()));
        }
        series.flush()?;
        assert_eq!(listed(&path).len(), 20);
        for (time, file) in listed(&path) {
            points.fill([time as f32; 2])?;
            vtk::save_points(&alone, &points, "value")?;
            assert!(fs::read(folder.path().join(file)).unwrap() == fs::read(&alone).unwrap());
        }
        assert_fails(
            series.add_points(19.0, &points, "value"),
            "must be finite and rise, but 19 comes after 19",
        );
        series.finish()?;

        assert_fails(Series::create(&path), "it holds an earlier series");
        // As a user would, this drops the first frame and names the second.
        let edited = fs::read_to_string(&path).unwrap().replace("1.vtp\"", "1.vtp\" name='&lt;a&gt;'");
        fs::write(
            &path,
            String::from_iter(edited.split_inclusive('\n').filter(|line| !line.contains("000000"))),
        )
        .unwrap();
        let mut series = Series::resume(&path, 1.5)?;
        let image = GpuArray2::filled(device, [2, 2], 0_u8)?;
        assert_fails(series.add_image(1.75, &image, [0.0; 2], [1.0; 2]), "both points and images");
        series.add_points(1.75, &points, "value")?;
        drop(series);
        assert!(fs::read_to_string(&path).unwrap().contains("1.vtp\" name=\"&lt;a&gt;\"/>"));
        let expected = [(1.0, "a&b/000001.vtp"), (1.75, "a&b/000002.vtp")];
        assert_eq!(listed(&path), expected.map(|(time, file)| (time, file.to_owned())));
        Ok(())
    });
}

#[test]
fn what_cannot_be_written_is_an_error_that_says_why() {
    on_each_device(|device| {
        let folder = tempfile::tempdir().unwrap();
        let (path, points) = (folder.path().join("run.pvd"), upload(device, [([0.0_f32; 4], 0.0_f32, 0_u8)]));
        assert_fails(
            vtk::save_points(&path, &points, "pos"),
            r#"it has no field `pos`, only ["0", "1", "2"]"#,
        );
        for position in ["0", "1, 2", ""] {
            assert_fails(vtk::save_points(&path, &points, position), "1 to 3 numbers of one type");
        }
        let image = GpuArray2::filled(device, [2, 2], 0_u8)?;
        assert_fails(vtk::save_image(&path, &image, [0.0; 2], [1.0, 0.0]), "a spacing above zero");
        assert_fails(Series::create(folder.path().join("run")), "end in `.pvd`");

        let mut series = Series::create(&path)?;
        fs::remove_dir(folder.path().join("run")).unwrap();
        series.add_points(0.0, &points, "1")?;
        assert_fails(series.flush(), "000000.vtp");
        assert_fails(series.finish(), "has ended after an error");
        assert_eq!(listed(&path), []);
        fs::write(&path, "<VTKFile><Collection>").unwrap();
        assert_fails(Series::resume(&path, 0.0), "it is not a whole `.pvd` file");
        Ok(())
    });
}

#[test]
fn a_damaged_list_is_refused_and_kept_or_else_read() -> gpu_layout::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (path, points) = (folder.path().join("run.pvd"), GpuVec::<f32>::filled(&Device::cpu(), 1, 0.0)?);
    let mut series = Series::create(&path)?;
    [1.0, 2.0].into_iter().try_for_each(|time| series.add_points(time, &points, "value"))?;
    series.finish()?;
    let (good, mut refused) = (fs::read(&path).unwrap(), 0);
    for place in 0..good.len() {
        let mut changed = good.clone();
        changed[place] = b"<>\"&/ 9\xff"[Random::new(1, place as u64, 0).next_u32() as usize % 8];
        for (text, is_cut) in [(&good[..place], true), (&changed, false)] {
            fs::write(&path, text).unwrap();
            if Series::resume(&path, f64::MAX).and_then(Series::finish).is_ok() {
                // A cut must not pass for a shorter list, and whatever is accepted must be written back as a list.
                assert!(!is_cut || listed(&path).len() == 2, "{place}");
                Series::resume(&path, f64::MAX)?.finish()?;
            } else {
                assert_eq!(fs::read(&path).unwrap(), text);
                refused += 1;
            }
        }
    }
    assert!(refused > good.len(), "{refused} of {}", 2 * good.len());
    Ok(())
}
