//! The `harness` command.

fn main() -> std::process::ExitCode {
    harness::sandbox::supervise_if_asked();
    harness::cli::main()
}
