//! A picture of a run: a corner of the box, the energies, and g(r).

use crate::{
    simulation::Thermo,
    system::{Particle, System},
};
use anyhow::Result;
use plotters::{coord::Shift, prelude::*};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const HEIGHT: u32 = 480;
const FONT: &str = "sans-serif";

/// The part of the box that is drawn, in the spacing of the atoms: its width and height, and its depth.
const SHOWN: (f64, f64) = (26.0, 2.0);

const COLORS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(230, 159, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];

/// The text of an SVG file.
pub fn draw(system: &System, history: &[(u64, Thermo)], rdf: &[(f64, f64)]) -> Result<String> {
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (2 * HEIGHT + 40, HEIGHT)).into_drawing_area();
        page.fill(&WHITE)?;
        let (left, right) = page.split_horizontally(HEIGHT);
        let (top, bottom) = right.split_vertically(HEIGHT / 2);
        let step = history.last().map_or(0, |row| row.0);
        atoms(
            &left.titled(&format!("{} atoms at step {step}: a slice", system.atoms.len()), (FONT, 18))?,
            system,
        )?;
        let series = |of: fn(&Thermo) -> f64| {
            Vec::from_iter(history.iter().map(|(step, thermo)| (*step as f64, of(thermo))))
        };
        let energies = [
            ("potential", series(|row| row.pe)),
            ("kinetic", series(|row| row.ke)),
            ("total", series(|row| row.etotal)),
        ];
        plot(&top, ["step", "energy per atom"], &energies)?;
        plot(&bottom, ["r", "g(r)"], &[("", rdf.to_vec())])?;
        page.present()?;
    }
    Ok(svg)
}

/// Farther atoms are paler, and each type has its colour.
fn atoms(area: &Area, system: &System) -> Result<()> {
    let (sides, spacing) = (system.sides(), (system.volume() / system.atoms.len() as f64).cbrt());
    let (width, depth) = ((SHOWN.0 * spacing).min(sides[0].max(sides[1])), (SHOWN.1 * spacing).min(sides[2]));
    let place = |atom: &Particle| ([0, 1, 2].map(|k| atom.pos[k] - system.low[k]), atom.kind as usize);
    let mut shown = Vec::from_iter(
        system.atoms.iter().map(place).filter(|([x, y, z], _)| x.max(*y) < width && *z < depth),
    );
    shown.sort_by(|a, b| a.0[2].total_cmp(&b.0[2]));

    let size = f64::from(area.dim_in_pixel().1) - 40.0;
    for ([x, y, z], kind) in shown {
        let sigma = system.pairs[kind * (system.masses.len() + 1)].sigma;
        let centre = ((30.0 + x / width * size) as i32, (15.0 + (1.0 - y / width) * size) as i32);
        let radius = (0.47 * sigma / width * size).clamp(1.0, size / 8.0) as i32;
        let RGBColor(red, green, blue) = COLORS[kind % COLORS.len()];
        let pale = |part: u8| 255 - (f64::from(255 - part) * (0.25 + 0.75 * z / depth)) as u8;
        area.draw(&Circle::new(centre, radius, RGBColor(pale(red), pale(green), pale(blue)).filled()))?;
        area.draw(&Circle::new(centre, radius, WHITE))?;
    }
    Ok(())
}

fn plot(area: &Area, [across, up]: [&str; 2], series: &[(&str, Vec<(f64, f64)>)]) -> Result<()> {
    let points = || series.iter().flat_map(|(_, points)| points);
    let end = points().map(|point| point.0).fold(1.0, f64::max);
    let (low, high) =
        points().fold((0.0_f64, 0.0_f64), |(low, high), point| (low.min(point.1), high.max(point.1)));
    let margin = 0.05 * (high - low).max(1.0);
    let mut chart = ChartBuilder::on(area)
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(50)
        .build_cartesian_2d(0.0..end, low - margin..high + margin)?;
    let plain = |value: &f64| format!("{}", *value as f32);
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_labels(6)
        .y_labels(6)
        .x_label_formatter(&plain)
        .y_label_formatter(&plain)
        .x_desc(across)
        .y_desc(up)
        .label_style((FONT, 15))
        .draw()?;
    for ((name, points), color) in series.iter().zip(COLORS) {
        let line = chart.draw_series(LineSeries::new(points.iter().copied(), color.stroke_width(2)))?;
        line.label(*name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], color.stroke_width(2)));
    }
    if series.len() > 1 {
        chart.configure_series_labels().label_font((FONT, 15)).background_style(WHITE.mix(0.8)).draw()?;
    }
    Ok(())
}
