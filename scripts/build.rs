//! Cargo does not know that these folders are built into the binary.

fn main() {
    for folder in ["prompts", "rubrics", "src"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
