//! The records and kernels of each tutorial. Only a library is compiled for the GPU, so they are here, and
//! each `main.rs` is an example: `cargo run --release --example 01_drift`.

#![forbid(unsafe_code)]

#[path = "18_adaptive/kernels.rs"]
pub mod adaptive;
#[path = "19_bonds/kernels.rs"]
pub mod bonds;
#[path = "01_drift/kernels.rs"]
pub mod drift;
#[path = "15_enums/kernels.rs"]
pub mod enums;
#[path = "02_fields/kernels.rs"]
pub mod fields;
#[path = "13_fountain/kernels.rs"]
pub mod fountain;
#[path = "16_grains/kernels.rs"]
pub mod grains;
#[path = "07_heat/kernels.rs"]
pub mod heat;
#[path = "11_jacobi/kernels.rs"]
pub mod jacobi;
#[path = "04_layouts/kernels.rs"]
pub mod layouts;
#[path = "10_nbody/kernels.rs"]
pub mod nbody;
#[path = "17_parameters/kernels.rs"]
pub mod parameters;
#[path = "14_plasma/kernels.rs"]
pub mod plasma;
#[path = "21_profile/kernels.rs"]
pub mod profile;
#[path = "12_sorting/kernels.rs"]
pub mod sorting;
#[path = "03_sums/kernels.rs"]
pub mod sums;
#[path = "08_zero_copy/kernels.rs"]
pub mod zero_copy;
