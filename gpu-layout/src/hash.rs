//! A hash that constants can use, so that the host and the GPU build can compare what they compiled.
//! Generated headers hold it too, so it must not change.

pub const fn mix(hash: u64, value: u64) -> u64 {
    let mixed = (hash.rotate_left(23) ^ value)
        .wrapping_add(0x9e37_79b9_7f4a_7c15)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed ^ (mixed >> 29)
}

pub const fn mix_text(mut hash: u64, text: &str) -> u64 {
    let mut index = 0;
    while index < text.len() {
        hash = mix(hash, text.as_bytes()[index] as u64);
        index += 1;
    }
    hash
}
