use gpu_layout::{prelude::*, team::*};

#[kernel]
fn some_lanes_take_a_barrier(team: Team, _input: View<u32>) {
    team.phase(|lane| if lane.index() == 0 { team.barrier() });
}

#[kernel]
fn some_teams_take_a_barrier(grid: Grid) {
    grid.for_each_team(|team| if team.index() == 0 { grid.barrier() });
}

fn main() {}
