use gpu_layout::{prelude::*, team::*};

#[kernel]
fn reads_the_tile_being_written(team: Team, mut tile: Tile<u32>, _input: View<u32>) {
    team.write(&mut tile, |_, i, slot| *slot = tile.view().near(i, 1));
}

#[kernel]
fn reads_the_vector_being_written(grid: Grid, mut all: GridView<u32>) {
    grid.write(&mut all, |lane, i, value| *value = all.view(lane).near(i, 1));
}

#[kernel]
fn lanes_share_a_variable(team: Team, _input: View<u32>) {
    let mut last = 0;
    team.phase(|lane| last = lane.index());
    assert!(last < 9);
}

#[kernel]
fn a_lane_leaves_its_phase(team: Team, _input: View<u32>) {
    team.map(|lane| lane);
}

fn main() {}
