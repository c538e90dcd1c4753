//! The state of a system on the host, as files hold it.

/// The most atoms that a run takes.
pub const MAX_ATOMS: usize = i32::MAX as usize;

/// The most atom types. There is a table with an entry for each pair of them.
pub const MAX_KINDS: usize = 1000;

/// One atom.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Particle {
    /// Its number in the file.
    pub id: u64,
    /// Its type, from 0.
    pub kind: u32,
    /// Its position, which may be outside the box.
    pub pos: [f64; 3],
    /// The number of boxes between `pos` and where the atom would be had it never been wrapped.
    pub image: [i32; 3],
    /// Its velocity.
    pub vel: [f64; 3],
    /// Whether it is held where it is.
    pub is_fixed: bool,
}

/// The Lennard-Jones parameters of a pair of types.
#[derive(Clone, Copy, Debug, PartialEq, gpu_layout::GpuLayout)]
pub struct Coefficients {
    /// The depth of the well.
    pub epsilon: f64,
    /// The distance at which the energy is zero.
    pub sigma: f64,
    /// Replaces the run's cutoff for this pair.
    pub cutoff: Option<f64>,
}

impl Default for Coefficients {
    fn default() -> Self {
        Self { epsilon: 1.0, sigma: 1.0, cutoff: None }
    }
}

/// Atoms in a periodic, orthogonal box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct System {
    /// The lowest corner of the box.
    pub low: [f64; 3],
    /// The highest corner.
    pub high: [f64; 3],
    /// The mass of each type.
    pub masses: Vec<f64>,
    /// The name of each type, such as its chemical symbol. It is empty or missing where the input had none.
    pub species: Vec<String>,
    /// For types `a` and `b`, at `a * masses.len() + b`.
    pub pairs: Vec<Coefficients>,
    /// The atoms.
    pub atoms: Vec<Particle>,
}

impl System {
    /// The lengths of the box.
    pub fn sides(&self) -> [f64; 3] {
        [0, 1, 2].map(|k| self.high[k] - self.low[k])
    }

    /// The volume of the box.
    pub fn volume(&self) -> f64 {
        self.sides().iter().product()
    }

    /// The name of a type, if it has one that is safe to write in any file.
    pub fn name(&self, kind: usize) -> Option<&str> {
        let is_plain =
            |name: &&str| name.chars().all(|letter| letter.is_alphanumeric() || "_+-.".contains(letter));
        self.species.get(kind).map(String::as_str).filter(|name| !name.is_empty()).filter(is_plain)
    }

    /// Where an atom would be had it never been wrapped.
    pub fn unwrapped(&self, atom: &Particle) -> [f64; 3] {
        [0, 1, 2].map(|k| atom.pos[k] + f64::from(atom.image[k]) * self.sides()[k])
    }

    /// The pairs of types that exert any force.
    pub fn interacting(&self) -> impl Iterator<Item = &Coefficients> {
        self.pairs.iter().filter(|pair| pair.epsilon > 0.0 && pair.sigma > 0.0)
    }

    /// The longest cutoff of any pair, given that of the pairs which have none.
    pub fn longest_cutoff(&self, default: f64) -> f64 {
        self.pairs.iter().map(|pair| pair.cutoff.unwrap_or(default)).fold(0.0, f64::max)
    }
}
