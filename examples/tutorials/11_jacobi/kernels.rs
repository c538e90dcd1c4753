use gpu_layout::{prelude::*, team::*};

/// Solves Laplace's equation on a square whose edges are fixed. The whole iteration is one launch.
#[kernel]
pub fn relax(
    grid: Grid,
    mut field: GridView<f64>,
    mut spare: GridView<f64>,
    mut sweeps: GridView<u32>,
    side: usize,
) {
    let smoothed = |from: View<f64>, i: usize| {
        let is_edge = i.is_multiple_of(side) || i < side || i % side == side - 1 || i / side == side - 1;
        if is_edge {
            from.at(i)
        } else {
            0.25 * (from.at(i - 1) + from.at(i + 1) + from.at(i - side) + from.at(i + side))
        }
    };
    let (mut change, mut count) = (f64::INFINITY, 0);
    while change > 1e-10 {
        grid.write(&mut spare, |lane, i, value| *value = smoothed(field.view(lane), i));
        grid.write(&mut field, |lane, i, value| *value = smoothed(spare.view(lane), i));
        // Every lane gets the same result, so all of them leave the loop together.
        change = grid.reduce(
            field.len(),
            |lane, i| (field.view(lane).at(i) - spare.view(lane).at(i)).abs(),
            0.0,
            f64::max,
        );
        count += 2;
    }
    grid.write(&mut sweeps, |_, _, sweeps| *sweeps = count);
}
