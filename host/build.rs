//! `include_dir!` does not tell Cargo which files it read.

fn main() {
    for embedded in ["../sdk", "../plugin-api", "templates", "src/report/page"] {
        println!("cargo::rerun-if-changed={embedded}");
    }
}
