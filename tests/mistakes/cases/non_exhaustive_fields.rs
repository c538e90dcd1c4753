use gpu_layout::prelude::*;

fn all(records: View<upstream::Growing>) {
    let upstream::GrowingFields { first } = records.fields();
}

fn main() {}
