//! The build puts `builtins.rs` of `gpu-layout-abi` in the place of this file.
