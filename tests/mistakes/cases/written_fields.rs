use gpu_layout::{Fields, prelude::*};

#[derive(Clone, Copy, GpuLayout)]
struct Atom {
    pos: f32,
    force: f32,
}

#[kernel]
fn misspelt(#[writes(forse)] atoms: Fields<Atom>) {}

#[kernel]
fn writes_what_others_read(#[writes(force)] atoms: Fields<Atom>) {
    *atoms.pos = 0.0;
}

#[kernel]
fn reads_what_others_write(#[writes(force)] atoms: Fields<Atom>) {
    *atoms.force = atoms.force.at(0);
}

fn main() {}
