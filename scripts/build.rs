//! Cargo does not know that these folders are built into the binary.

fn main() {
    for folder in ["prompts", "rubrics", "src/run/documents"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
