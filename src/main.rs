//! The `harness` command.

fn main() {
    harness::sandbox::supervise_if_asked();
}
