//! Against other programs, which `.ci/run` installs.

mod cpp;
mod paraview;
mod python;
