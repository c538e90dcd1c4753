//! The chart in `docs/benchmarks.md` is drawn from the ratios in its tables. `CHART=overwrite` renews it.

use plotters::{
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use std::{env, error::Error, fs, path::Path};

const ROW: i32 = 18;
/// Where the labels end, and where a ratio of 1 is.
const LABELS: i32 = 480;
const PARITY: i32 = 540;
const DOUBLING: f64 = 110.0;

/// The heading of each section that has ratios, and then its rows. Of a range, the lower end is drawn.
fn rows(page: &str) -> Vec<(String, Option<f64>)> {
    let mut rows = Vec::new();
    for section in page.replace('`', "").split("\n## ").filter(|section| section.contains("| ratio |")) {
        rows.push((section.lines().next().unwrap().into(), None));
        let table = section.lines().skip_while(|line| !line.ends_with("| ratio |"));
        for line in table.take_while(|line| line.starts_with('|')).skip(2) {
            let cells = Vec::from_iter(line.trim_matches('|').split('|').map(str::trim));
            let ratio = cells[cells.len() - 1].split(' ').next().filter(|ratio| !ratio.is_empty());
            rows.extend(ratio.map(|ratio| (cells[0].into(), Some(ratio.parse().unwrap()))));
        }
    }
    rows
}

fn draw(rows: &[(String, Option<f64>)]) -> Result<String, Box<dyn Error>> {
    let (mut svg, bottom) = (String::new(), ROW * (rows.len() as i32 + 1));
    let area = SVGBackend::with_string(&mut svg, (860, bottom as u32 + 50)).into_drawing_area();
    let x = |ratio: f64| PARITY + (DOUBLING * ratio.log2()).round() as i32;
    let text = |text: &str, weight, side, at| {
        area.draw_text(
            text,
            &TextStyle::from(("sans-serif", 15, weight)).pos(Pos::new(side, VPos::Center)),
            at,
        )
    };
    area.fill(&WHITE)?;
    for ratio in [1.0, 2.0, 4.0] {
        area.draw(&PathElement::new([(x(ratio), ROW), (x(ratio), bottom)], BLACK.mix(0.3)))?;
        text(&format!("{ratio}"), FontStyle::Normal, HPos::Center, (x(ratio), bottom + 12))?;
    }
    text("our speed over the peer's", FontStyle::Normal, HPos::Center, (x(2.0), bottom + 32))?;
    for ((label, ratio), y) in rows.iter().zip((1..).map(|row| row * ROW)) {
        text(label, ratio.map_or(FontStyle::Bold, |_| FontStyle::Normal), HPos::Right, (LABELS, y))?;
        if let &Some(ratio) = ratio {
            let colour = if ratio < 1.0 { RGBColor(213, 94, 0) } else { RGBColor(0, 114, 178) };
            let (left, right) = (x(ratio).min(PARITY), x(ratio).max(PARITY + 1));
            area.draw(&Rectangle::new([(left, y - 6), (right, y + 6)], colour.filled()))?;
            text(&format!("{ratio:.2}"), FontStyle::Normal, HPos::Left, (right + 6, y))?;
        }
    }
    drop(area);
    Ok(svg)
}

#[test]
fn the_chart_shows_the_ratios_of_the_tables() -> Result<(), Box<dyn Error>> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs");
    let (svg, path) =
        (draw(&rows(&fs::read_to_string(docs.join("benchmarks.md"))?))?, docs.join("benchmarks.svg"));
    if env::var("CHART").is_ok_and(|value| value == "overwrite") {
        fs::write(&path, &svg)?;
    }
    assert!(fs::read_to_string(path)?.lines().eq(svg.lines()), "the chart is stale; set CHART=overwrite");
    Ok(())
}
